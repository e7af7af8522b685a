// The proofs of the checker: with a part of the fence or the queue taken out, it must find the right promise broken.
import path from 'node:path';

import { binary } from '../support/server.mjs';
import { check } from './check/index.mjs';
import { analyse } from './check/timelines.mjs';
import { readHistory } from './history.mjs';
import { record } from './run.mjs';

// The queue's proofs need no changes of metadata, and so end sooner.
const leastSuccesses = { 'create a cause': 10 };

export const proofs = [
  { part: 'check', promise: 'Fresh', faults: [] },
  { part: 'guard', promise: 'Fenced', faults: [] },
  { part: 'token', promise: 'Fresh', faults: ['restore'] },
  { part: 'task-insert', promise: 'Never lost', faults: [], leastSuccesses },
  { part: 'task-token', promise: 'Once', faults: ['late-commit'], leastSuccesses },
];

/** Runs the workload on the sabotaged server, which is built beside the real one. Gives the checker's verdicts. */
export async function runWithout({ part, ...goals }, folder, seed) {
  const executable = path.join(path.dirname(binary), 'lockstep-sabotaged');
  // A replica whose entry was compacted away would reload, with or without the token.
  const server = { executable, env: { LOCKSTEP_SABOTAGE: part }, bus: 'redis', 'kept-log-entries': null };
  const file = await record(path.join(folder, `without-${part}`), { seed, server, ...goals });
  return check(analyse(await readHistory(file)));
}
