// The proofs of the checker: with a part of the fence taken out, it must find the right promise broken.
import path from 'node:path';

import { binary } from '../support/server.mjs';
import { check } from './check/index.mjs';
import { analyse } from './check/timelines.mjs';
import { readHistory } from './history.mjs';
import { record } from './run.mjs';

export const proofs = [
  { part: 'check', promise: 'Fresh', faults: [] },
  { part: 'guard', promise: 'Fenced', faults: [] },
  { part: 'token', promise: 'Fresh', faults: ['restore'] },
];

/** Runs the workload on the sabotaged server, which is built beside the real one. Gives the checker's verdicts. */
export async function runWithout({ part, faults }, folder, seed) {
  const executable = path.join(path.dirname(binary), 'lockstep-sabotaged');
  // A replica whose entry was compacted away would reload, with or without the token.
  const server = { executable, env: { LOCKSTEP_SABOTAGE: part }, bus: 'redis', 'kept-log-entries': null };
  const file = await record(path.join(folder, `without-${part}`), { seed, server, faults });
  return check(analyse(await readHistory(file)));
}
