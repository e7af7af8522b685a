// Runs the programs in tests/tools.
import assert from 'node:assert/strict';

import { inCheckout, run } from './processes.mjs';

export const tool = (name) => inCheckout(`tests/tools/${name}.mjs`);

/** Gives the tool's output, and throws unless it succeeds. */
export const runTool = (name, server, args, env = {}) =>
  run(process.execPath, [tool(name), ...args], { env: { ...process.env, BASE_URL: server.url, ...env } });

// The other two need validation rules and hooks.
const coherenceScenarios = [
  'new object',
  'new field',
  'rolled-back object',
  'deleted object',
  'deleted datasource',
  'new grant',
  'revoked grant',
  'sign-out',
];

/** Asserts that no other replica gives a stale answer after any kind of change on the first. */
export async function assertCoherent([first, ...others], rounds) {
  const env = { ONLY: `^(${coherenceScenarios.join('|')})$`, ROUNDS: rounds };
  const report = await runTool(
    'coherence',
    first,
    others.map(({ url }) => url),
    env,
  );
  assert.match(report, new RegExp(`^0 stale answers of ${coherenceScenarios.length * rounds * others.length}$`, 'm'));
}
