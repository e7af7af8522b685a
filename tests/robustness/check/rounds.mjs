// One round trip: while nothing fails and no metadata changes, Server-Timing is within each request's budget.
// Other people's grants, sessions and keys go on changing meanwhile.
import { overlaps } from './timelines.mjs';

// Reads with the admin's own session. Each one that is answered leaves its replica warm.
const reads = ['get', 'list', 'read metadata', 'read a setting', 'look for an object'];

// A session or a key may be one that the replica has not met.
const budgets = new Map([
  ...[...reads, 'create'].map((kind) => [kind, 1]),
  ...['update', 'delete', 'use a session', 'use a key'].map((kind) => [kind, 2]),
]);

// A member of a batch that runs this long is run again alone, and a replica that stalls falls behind the log.
const stallMs = 500;

// A write that shares its commit is sent once more, alone, if its group waits this long for a lock or if another
// member fails. While metadata stands still, only the user whose grant comes and goes can trip a guard, and only a
// cause is refused by the database.
const groupLockWaitMs = 50;

const mayFailGroup = ({ op, outcome }) =>
  op === 'write by a grant' || (op === 'create a cause' && outcome === 'refused');

const mayBeSentAgain = (op, ops) =>
  ['create', 'update'].includes(op.op) &&
  (op.end - op.start >= groupLockWaitMs ||
    ops.some((other) => mayFailGroup(other) && other.replica === op.replica && overlaps(other, op)));

export function oneRoundTrip({ ops, calms }, violate) {
  let checked = 0;
  let sentAgain = 0;
  let next = 0;
  for (const calm of calms) {
    const recent = [[], [], []];
    while (ops[next]?.start < calm.start) next++;
    for (; ops[next]?.start < calm.end; next++) {
      const op = ops[next];
      if (op.outcome !== 'ok' || op.end > calm.end || !budgets.has(op.op)) continue;
      const warming = recent[op.replica].findLast(({ end }) => end < op.start);
      if (reads.includes(op.op)) recent[op.replica].push(op);
      if (!warming || op.end - warming.start >= stallMs || op.status === 401) continue;
      checked++;
      const budget = budgets.get(op.op);
      if (op.rounds <= budget) continue;
      if (op.rounds <= 2 * budget && mayBeSentAgain(op, ops)) sentAgain++;
      else violate(`a warm ${op.op} took ${op.rounds} rounds`, op);
    }
  }
  return { 'warm requests counted': checked, 'of them sent again after their group failed': sentAgain };
}
