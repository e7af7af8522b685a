// The load generators. Each gives the `count` of what it did and its `rate` a second, and throws if anything failed.
import { randomInt } from 'node:crypto';

import { fileWith } from '../tests/support/artifacts.mjs';
import { postgresProgram } from '../tests/support/postgres.mjs';
import { inCheckout, run } from '../tests/support/processes.mjs';

export const defaultConnections = 32;

/** A request `{ method, path, token, body? }` as HTTP. */
export function httpText(url, { method, path, token, body }) {
  const json = body ? JSON.stringify(body) : '';
  const lines = [`${method} ${path} HTTP/1.1`, `Host: ${new URL(url).host}`, `Authorization: Bearer ${token}`];
  if (body) lines.push('Content-Type: application/json', `Content-Length: ${Buffer.byteLength(json)}`);
  return `${lines.join('\r\n')}\r\n\r\n${json}`;
}

/**
 * What `wrk` sends to a server. A call is a request with a `mark` of its own and some `needles`. Its reply must have
 * that `status`, have the mark as its first value of the key `markedBy`, and contain each needle.
 */
export function script(url, calls, { status, markedBy }) {
  const line = (call) => [httpText(url, call).replaceAll('\n', ''), call.mark, ...call.needles].join('\t');
  return { url, status, markedBy, file: fileWith(calls.map(line).join('\n'), 'calls') };
}

/** Also gives the `median` latency in ms. With `isExact` each connection has a thread, as calls.lua explains. */
export async function wrk(
  { url, file, status, markedBy },
  seconds,
  { connections = defaultConnections, isExact = false } = {},
) {
  const report = await run('wrk', [
    `--threads=${isExact ? connections : 1}`,
    `--connections=${connections}`,
    `--duration=${seconds}`,
    '--timeout=30',
    `--script=${inCheckout('bench/calls.lua')}`,
    url,
    '--',
    ...[file, status, markedBy, randomInt(1e9)],
  ]);
  const [count, microseconds, median] = report
    .match(/^Totals: (.*)/m)[1]
    .split(' ')
    .map(Number);
  if (!/^Wrong replies: 0$/m.test(report) || /Socket errors/.test(report) || count === 0) {
    throw new Error(`wrk met failures, or got no reply:\n${report}`);
  }
  return { count, rate: (1e6 * count) / microseconds, median: median / 1000 };
}

/** Runs a pgbench script with prepared statements. Its `:name`s are bound to `parameters`, or set by the script. */
export async function pgbench(database, text, seconds, { parameters = {}, clients = 8 } = {}) {
  const report = await run(postgresProgram('pgbench'), [
    '--no-vacuum',
    '--protocol=prepared',
    `--client=${clients}`,
    '--jobs=2',
    `--time=${seconds}`,
    `--file=${fileWith(`${text}\n`, 'script.sql')}`,
    ...Object.entries(parameters).map(([name, value]) => `--define=${name}=${value}`),
    database.url,
  ]);
  return {
    count: Number(report.match(/actually processed: (\d+)/)[1]),
    rate: Number(report.match(/^tps = ([\d.]+)/m)[1]),
  };
}

/**
 * Takes each measurement in turn, `repeats` times over, so that a drift in the machine's speed touches all alike.
 * A measurement is given the round's number, and sits a round out by giving nothing.
 */
export async function interleave(repeats, measurements) {
  const samples = Object.fromEntries(Object.keys(measurements).map((name) => [name, []]));
  for (let round = 0; round < repeats; round++) {
    for (const [name, take] of Object.entries(measurements)) {
      const sample = await take(round);
      if (sample !== undefined) samples[name].push(sample);
    }
  }
  return samples;
}

export const each = (runs, key) => runs.map((sample) => sample[key]);

/** Run by run, for the rounds in which both took part. */
export const ratios = (these, those, scale = 1) =>
  these.slice(0, those.length).map((value, round) => (scale * value) / those[round]);

/** Sends one request at a fixed rate, through paced-client.mjs. Each reply must be 200, with the body `expected`. */
export async function paced(url, request, { expected, rate, seconds }) {
  const job = { port: Number(new URL(url).port), request: httpText(url, request), expected, rate, seconds };
  const options = { input: JSON.stringify(job), timeout: 1000 * (seconds + 60) };
  return JSON.parse(await run(process.execPath, [inCheckout('bench/paced-client.mjs')], options));
}
