// How long clients waited during and after outages. These depend on the machine, so they are measured and not judged.
import { groupBy, overlaps } from './check/timelines.mjs';
import { isAnswered } from './history.mjs';

/** The place of the first of `ops` that starts at `time` or later. */
function firstFrom(ops, time) {
  let [low, high] = [0, ops.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (ops[middle].start < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

// Longer than a request can have been waiting when an outage begins, unless it is waiting for another fault.
const lookBackMs = 15_000;

/**
 * `waits`: for each request that met an outage, how long it then waited for its 503, or for the outage to end.
 * `recoveries`: for each outage and replica, the time from the database's return to the first answer to a new request.
 * A replica that is paused or cut off by a second fault at that time is left out.
 */
export function availability({ ops, faults }) {
  const byReplica = groupBy(ops, ({ replica }) => replica);
  const waits = [];
  const recoveries = [];
  for (const fault of faults.filter(({ outage }) => outage)) {
    const { outage } = fault;
    for (const replica of fault.replicas) {
      const own = byReplica.get(replica) ?? [];
      const others = faults.filter(
        (other) => other !== fault && other.replicas.includes(replica) && !other.fault.startsWith('bus-'),
      );
      const isPaused = (span) => others.some((other) => other.fault === 'pause' && overlaps(other, span));
      for (const op of own.slice(firstFrom(own, outage.start - lookBackMs), firstFrom(own, outage.end))) {
        if (op.end < outage.start || isPaused(op)) continue;
        waits.push((op.status === 503 ? op.end : Math.min(op.end, outage.end)) - Math.max(op.start, outage.start));
      }

      const outlasts = ({ start, end }) => fault.start < start && start < outage.back && outage.back < end;
      if (others.some(outlasts)) continue;
      let firstAnswer = Infinity;
      for (let index = firstFrom(own, outage.back); own[index]?.start < firstAnswer; index++) {
        if (isAnswered(own[index])) firstAnswer = Math.min(firstAnswer, own[index].end);
      }
      recoveries.push(firstAnswer - outage.back);
    }
  }
  const ascending = (one, other) => one - other;
  return { waits: waits.sort(ascending), recoveries: recoveries.sort(ascending) };
}
