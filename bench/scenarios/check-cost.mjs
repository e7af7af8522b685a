// What the check costs the database with 1, 3 and 8 replicas: under 32 connections of gets in all, and idle.
// It has a PostgreSQL of its own, since pg_stat_statements would slow the other scenarios.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

import { ok } from '../../tests/support/api.mjs';
import { atOnce } from '../../tests/support/concurrency.mjs';
import { newDatabase, postgresDatabase } from '../../tests/support/database.mjs';
import { Postgres } from '../../tests/support/postgres.mjs';
import { atEnd, withScope } from '../../tests/support/scope.mjs';
import { startLockstep, startReplica } from '../contenders/lockstep.mjs';
import { exactTime, postmasterOf, withCpu } from '../cpu.mjs';
import { defaultConnections, each, interleave, pgbench, wrk } from '../load.mjs';
import { prepare } from '../workload.mjs';
import { workload } from './get-by-id.mjs';

const sizes = [1, 3, 8];
const mostRepeats = 3;
const isCheck = `query LIKE 'SELECT%FROM lockstep_head%lockstep_log%' AND query NOT LIKE '%pg_stat%'`;
const sum = (values) => values.reduce((total, value) => total + value, 0);

async function countingDatabase(scope) {
  const postgres = await Postgres.create({ durable: true });
  atEnd(scope, () => postgres.stop());
  await postgresDatabase(postgres.url).sql(`ALTER SYSTEM SET shared_preload_libraries = pg_stat_statements;
    ALTER SYSTEM SET max_connections = 200; ALTER SYSTEM SET track_activity_query_size = 8192`);
  await postgres.stop();
  await postgres.start();
  const database = await newDatabase('postgres', postgres.url);
  await database.sql('CREATE EXTENSION pg_stat_statements');
  return database;
}

/** Adds to the result of `work` how many `checks` ran meanwhile, and the executor's microseconds for each. */
async function countingChecks(database, work) {
  await database.sql('SELECT pg_stat_statements_reset()');
  const start = performance.now();
  const result = await work();
  const row = await database.sql(`SELECT sum(calls), sum(total_exec_time) FROM pg_stat_statements WHERE ${isCheck}`);
  const [checks, milliseconds] = row.split('|').map(Number);
  assert.ok(checks > 0, 'pg_stat_statements saw no check');
  return { ...result, checks, executor: (1000 * milliseconds) / checks, seconds: (performance.now() - start) / 1000 };
}

/** Two seconds at least, to hold a poll of every replica. */
async function watchIdle(database, seconds) {
  const others = 'SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()';
  const backends = (await database.sql(`${others} AND backend_type = 'client backend'`)).split('\n');
  const before = backends.map(exactTime);
  const idle = await countingChecks(database, () => sleep(1000 * Math.max(seconds, 2)));
  const spent = sum(backends.map((pid, index) => Math.max(0, exactTime(pid) - before[index])));
  return { rate: idle.checks / idle.seconds, cpu: spent / idle.seconds, connections: backends.length };
}

/** The check as the server sends it, as a pgbench script. */
async function bareCheck({ database, server }) {
  await ok(server.anonymous.get('/ready'));
  const text = await database.sql(
    `SELECT query FROM pg_stat_activity WHERE ${isCheck} ORDER BY query_start DESC LIMIT 1`,
  );
  assert.deepEqual([...new Set(text.match(/\$\d+/g))], ['$1'], `the check should take just a position: ${text}`);
  return `\\set since ${await database.sql('SELECT position FROM lockstep_head')}\n${text.replaceAll('$1', ':since')};`;
}

async function loadAll(scripts, seconds) {
  const share = (index) => Math.floor((defaultConnections + index) / scripts.length);
  const runs = await atOnce(scripts.length, (index) => wrk(scripts[index], seconds, { connections: share(index) }));
  return { count: sum(each(runs, 'count')), rate: sum(each(runs, 'rate')) };
}

function figuresOf(size, runs, idle) {
  const figure = (name, unit, value) => ({ name, unit, samples: runs.map(value) });
  return [
    figure(`Gets on ${size} ${size === 1 ? 'replica' : 'replicas'}`, '/s', ({ rate }) => rate),
    figure('  checks', '/s', ({ rate, count, checks }) => (rate * checks) / count),
    figure('  gets for each check', '', ({ count, checks }) => count / checks),
    figure("  PostgreSQL's CPU for each get", 'µs', ({ database }) => database),
    figure('  for each check with its gets', 'µs', ({ database, count, checks }) => (database * count) / checks),
    figure("  the executor's time in a check", 'µs', ({ executor }) => executor),
    { name: '  idle: checks', unit: '/s', samples: [idle.rate] },
    { name: "  idle: the backends' CPU in a second", unit: 'µs', samples: [idle.cpu] },
    { name: '  idle: connections', unit: '', samples: [idle.connections] },
  ];
}

export const measure = ({ seconds, repeats }) =>
  withScope(async (scope) => {
    const database = await countingDatabase(scope);
    const pids = { database: await postmasterOf(database) };
    const first = await startLockstep(scope, database);
    const [scripts, idle] = [[await prepare(first, workload)], {}];
    for (const size of sizes) {
      while (scripts.length < size) {
        const { url } = await startReplica(scope, database.url);
        scripts.push(await prepare({ ...first, url }, workload));
      }
      idle[size] = await watchIdle(database, seconds);
    }

    const statements = {
      'the check alone': await bareCheck(first),
      'the get alone': Object.values(workload.bare)[0],
      'SELECT 1': 'SELECT 1;',
    };
    const bare = (text) => () => withCpu(pids, () => pgbench(database, text, Math.min(seconds, 2)));
    const loaded = (size) => () =>
      countingChecks(database, () => withCpu(pids, () => loadAll(scripts.slice(0, size), seconds)));
    const runs = await interleave(Math.min(repeats, mostRepeats), {
      ...Object.fromEntries(sizes.map((size) => [size, loaded(size)])),
      ...Object.fromEntries(Object.entries(statements).map(([name, text]) => [name, bare(text)])),
    });
    return [
      ...sizes.flatMap((size) => figuresOf(size, runs[size], idle[size])),
      ...Object.keys(statements).flatMap((name) => [
        { name: `pgbench, ${name}`, unit: '/s', samples: each(runs[name], 'rate') },
        { name: "  PostgreSQL's CPU for each", unit: 'µs', samples: each(runs[name], 'database') },
      ]),
    ];
  });
