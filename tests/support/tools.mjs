// Runs the programs in tests/tools.
import assert from 'node:assert/strict';

import { inCheckout, run } from './processes.mjs';

export const tool = (name) => inCheckout(`tests/tools/${name}.mjs`);

/** Gives the tool's output, and throws unless it succeeds. */
export const runTool = (name, server, args, env = {}) =>
  run(process.execPath, [tool(name), ...args], { env: { ...process.env, BASE_URL: server.url, ...env } });

const coherenceScenarios = 10;

/** Asserts that no other replica gives a stale answer after any kind of change on the first. */
export async function assertCoherent([first, ...others], rounds) {
  const env = { ROUNDS: rounds };
  const report = await runTool(
    'coherence',
    first,
    others.map(({ url }) => url),
    env,
  );
  assert.match(report, new RegExp(`^0 stale answers of ${coherenceScenarios * rounds * others.length}$`, 'm'));
}
