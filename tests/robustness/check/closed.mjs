// Closed on failure: a replica that is cut off from a primary answers 503, and nothing else. At any time, every reply
// is one that the workload expects, every 503 has Retry-After, and only a killed replica fails to reply.
import { overlaps } from './timelines.mjs';

const isClosed = ({ status }) => status === 503;

export function closedOnFailure({ ops, watches, faults }, violate) {
  const kills = faults.filter(({ fault }) => fault === 'kill');
  const outages = [0, 1, 2].map((id) => faults.filter(({ outage, replicas }) => outage && replicas.includes(id)));
  const opens = watches.map(({ start, opened, end, replica, status }) => ({
    op: 'watch',
    ...{ start, end: opened ?? end, replica, status },
  }));
  let refused = 0;
  for (const op of [...ops, ...opens]) {
    if (op.replica === undefined) continue;
    if (op.outcome === 'wrong') violate(`${op.op} got ${op.status}`, op);
    if (op.outcome && isClosed(op) && !/^\d+$/.test(op.retryAfter)) violate('a 503 has no Retry-After', op);
    if (op.status === undefined) {
      const isKilled = kills.some((kill) => kill.replicas.includes(op.replica) && overlaps(kill, op));
      if (op.outcome && !isKilled) violate(`${op.op} got no reply from a replica that was not killed`, op);
      continue;
    }
    const within = outages[op.replica].find(({ outage }) => outage.start < op.start && op.end < outage.end);
    if (within && isClosed(op)) refused++;
    else if (within) violate(`${op.op} got ${op.status} during the outage of a ${within.fault}`, op);
  }
  return { 'requests within an outage, all 503': refused };
}
