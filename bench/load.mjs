// The load generators. Each gives a rate a second, and throws if any request failed.
import fs from 'node:fs';
import path from 'node:path';

import { postgresProgram } from '../tests/support/postgres.mjs';
import { inCheckout, run, scratchDirectory } from '../tests/support/processes.mjs';

/**
 * Calls a path under /api/v1 as `caller`, on 32 connections. Every reply must be 200 with the body `expected`.
 * With a `record` it is a POST of that, and every reply must be 201 and contain `expected`.
 */
export async function wrk(caller, route, expected, seconds, record) {
  const report = await run('wrk', [
    '--threads',
    1,
    '--connections',
    32,
    '--duration',
    seconds,
    '--script',
    inCheckout('bench/check-replies.lua'),
    '--header',
    `Authorization: Bearer ${caller.token}`,
    `${caller.server.url}/api/v1${route}`,
    '--',
    expected,
    ...(record ? [JSON.stringify(record)] : []),
  ]);
  if (!/^Wrong replies: 0$/m.test(report) || /Socket errors/.test(report)) {
    throw new Error(`wrk met failures:\n${report}`);
  }
  return Number(report.match(/^Requests\/sec: +([\d.]+)/m)[1]);
}

/** Runs one prepared statement on 8 connections. Its `:name`s are bound to `parameters`. */
export async function pgbench(database, statement, parameters, seconds) {
  const script = path.join(scratchDirectory(), 'script.sql');
  fs.writeFileSync(script, `${statement};\n`);
  const defines = Object.entries(parameters).map(([name, value]) => `--define=${name}=${value}`);
  const report = await run(postgresProgram('pgbench'), [
    '--no-vacuum',
    '--protocol=prepared',
    '--client=8',
    '--jobs=2',
    `--time=${seconds}`,
    `--file=${script}`,
    ...defines,
    database.url,
  ]);
  return Number(report.match(/^tps = ([\d.]+)/m)[1]);
}

/** Takes each measurement in turn, `repeats` times over, so that a drift in the machine's speed touches all alike. */
export async function interleave(repeats, measurements) {
  const samples = Object.fromEntries(Object.keys(measurements).map((name) => [name, []]));
  for (let round = 0; round < repeats; round++) {
    for (const [name, take] of Object.entries(measurements)) samples[name].push(await take());
  }
  return samples;
}
