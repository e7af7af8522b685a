// How late timers and schedules start, on PostgreSQL. The first step of each run creates a record, and the delay is
// that record's `created_at` less the time at which the run was due.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

import { create as createNode, definition, line, on, wait } from '../../tests/conformance/flows.mjs';
import { create, newObject, ok } from '../../tests/support/api.mjs';
import { startCluster } from '../../tests/support/cluster.mjs';
import { atOnce } from '../../tests/support/concurrency.mjs';
import { newDatabase } from '../../tests/support/database.mjs';
import { withScope } from '../../tests/support/scope.mjs';
import { untilNoneLeft } from '../flows.mjs';
import { each, interleave } from '../load.mjs';
import { median, percentile } from '../report.mjs';

const timersASecond = 100;
const schedules = 20;

const milliseconds = (interval) => `1000 * extract(epoch FROM ${interval})`;

async function summaryOf(database, query, count) {
  const delays = (await database.sql(`${query} ORDER BY 1`)).split('\n').map(parseFloat);
  assert.equal(delays.filter(Number.isFinite).length, count, 'as many runs as were due');
  assert.ok(delays[0] >= 0, `a run started ${-delays[0]} ms early`);
  return { median: median(delays), tail: percentile(delays, 0.99), most: delays.at(-1) };
}

async function saveFlow(root, graph) {
  const flow = definition({ runAs: 'system', ...graph });
  await ok(root.post('/automation', flow));
  return flow.name;
}

/** Gives a measurement. Records are created at a steady rate, and the flow of each waits for a second. */
async function timers({ root, database }) {
  const [alarms, marks] = [await newObject(root, { name: 'text' }), await newObject(root, { due: 'datetime' })];
  const steps = [
    wait('pause', { eventType: 'timer', timerDuration: 'PT1S' }),
    createNode('mark', marks, { due: '{pause.waitUntil}' }),
  ];
  await saveFlow(root, on(alarms, 'after-create', steps));
  return async (seconds) => {
    await database.sql(`TRUNCATE ${marks}`);
    const count = timersASecond * seconds;
    await atOnce(count, (n) => sleep((1000 * n) / timersASecond).then(() => create(root, alarms, { name: 'Wake' })));
    await sleep(1000);
    await untilNoneLeft(async () => count - (await database.count(marks)), 250);
    return summaryOf(database, `SELECT ${milliseconds('created_at - due')} FROM ${marks}`, count);
  };
}

/**
 * Gives a measurement. All the flows are due together, at each whole second. A tick's delay is the time until its
 * flow next starts, so one that is passed over counts as a second or more.
 */
async function ticks({ root, database }) {
  const marks = await newObject(root, { flow: 'text' });
  const graph = (n) => line([createNode('mark', marks, { flow: `flow ${n}` })], { schedule: '* * * * * *' });
  const untilAllStart = (second) => {
    const started = `(SELECT DISTINCT flow FROM ${marks} WHERE created_at >= to_timestamp(${second})) AS started`;
    return untilNoneLeft(async () => schedules - (await database.count(started)), 250);
  };
  return async (seconds) => {
    const names = [];
    for (let n = 0; n < schedules; n++) names.push(await saveFlow(root, { type: 'schedule', ...graph(n) }));
    await untilAllStart(Date.now() / 1000);
    const first = Math.ceil(Date.now() / 1000);
    const last = first + seconds - 1;
    await sleep(1000 * last + 500 - Date.now());
    await untilAllStart(last);
    for (const name of names) await ok(root.delete(`/automation/${name}`));
    const query = `SELECT ${milliseconds('min(created_at) - to_timestamp(due)')}
      FROM generate_series(${first}, ${last}) AS due JOIN ${marks} ON created_at >= to_timestamp(due)
      GROUP BY flow, due`;
    return summaryOf(database, query, schedules * seconds);
  };
}

const figuresOf = (name, runs) => [
  { name: `${name}, median delay`, unit: 'ms', samples: each(runs, 'median') },
  { name: '  99th percentile', unit: 'ms', samples: each(runs, 'tail'), atMost: 250 },
  { name: '  the longest', unit: 'ms', samples: each(runs, 'most') },
];

export const measure = ({ postgres, seconds, repeats }) =>
  withScope(async (scope) => {
    const cluster = await startCluster(scope, await newDatabase('postgres', postgres.url), { bus: null });
    const [timer, tick] = [await timers(cluster), await ticks(cluster)];
    await timer(1); // Opens the connections and prepares the statements.
    const runs = await interleave(repeats, { timers: () => timer(seconds), ticks: () => tick(seconds) });
    return [
      ...figuresOf(`${timersASecond} timers a second`, runs.timers),
      ...figuresOf(`${schedules} schedules at once`, runs.ticks),
    ];
  });
