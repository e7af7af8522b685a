// A replica with no workers imports orders, each of which queues a flow. Then a new replica drains the queue.
// Each backlog has a database of its own and is drained once, whatever --repeats says.
import assert from 'node:assert/strict';

import { ok } from '../../tests/support/api.mjs';
import { startCluster } from '../../tests/support/cluster.mjs';
import { newDatabase } from '../../tests/support/database.mjs';
import { scrape } from '../../tests/support/metrics.mjs';
import { csvOf, importFile, times } from '../../tests/support/records.mjs';
import { withScope } from '../../tests/support/scope.mjs';
import { startServer } from '../../tests/support/server.mjs';
import { assertFollowedOnce, followUpApp, unfinishedRuns, untilNoneLeft } from '../flows.mjs';
import { peakMegabytes } from '../memory.mjs';
import { order, tables } from '../orders.mjs';
import { format } from '../report.mjs';

const table = tables.quiet;

/** Gives the admin's token. An import does not run the flows that it sets off, as a create would. */
const queueUp = (database, count) =>
  withScope(async (scope) => {
    const { root } = await startCluster(scope, database, { artifact: followUpApp(), workers: 0, bus: null });
    await ok(importFile(root, table, Buffer.from(csvOf(times(count, order)))));
    assert.equal(await database.count(unfinishedRuns), count, 'a task for each order');
    return root.token;
  });

/** Reads a server's metrics ten times a second, until it has completed `count` runs. Gives the readings. */
async function watch(server, token, count) {
  const readings = [];
  await untilNoneLeft(async () => {
    const metric = await scrape(server, token);
    assert.equal(metric('lockstep_flow_runs_total', { result: 'other' }), 0, 'runs that did not complete');
    readings.push({
      time: performance.now() / 1000,
      runs: metric('lockstep_flow_runs_total', { result: 'completed' }),
      claims: metric('lockstep_task_claim_duration_seconds_count'),
      claiming: metric('lockstep_task_claim_duration_seconds_sum'),
    });
    return count - readings.at(-1).runs;
  }, 100);
  return readings;
}

/** The `rate` of runs and the mean time of a `claim` in ms, between the readings around two counts of runs. */
function stretchOf(readings, from, to) {
  const first = readings.findLast(({ runs }) => runs <= from) ?? readings[0];
  const last = readings.find(({ runs, claims }) => runs >= to && claims > first.claims);
  assert.ok(last, 'the queue drained too fast to be measured; give a larger --backlog');
  const change = (key) => last[key] - first[key];
  return { rate: change('runs') / change('time'), claim: (1000 * change('claiming')) / change('claims') };
}

const drain = (postgres, count, { holdsSnapshot = false } = {}) =>
  withScope(async (scope) => {
    const database = await newDatabase('postgres', postgres.url);
    const token = await queueUp(database, count);
    const other = database.connect(scope);
    if (holdsSnapshot) await other('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
    const server = await startServer(scope, { database: database.url, artifact: followUpApp() });
    const readings = await watch(server, token, count);
    const megabytes = peakMegabytes(server);
    if (holdsSnapshot) assert.equal(await other(`SELECT count(*) FROM ${unfinishedRuns}`), String(count));
    assert.equal(await database.count(unfinishedRuns), 0, 'tasks that are left');
    await assertFollowedOnce(database, table);
    return { megabytes, between: (from, to) => stretchOf(readings, from, to) };
  });

export async function measure({ postgres, backlog: many }) {
  const few = Math.round(many / 10);
  const [small, large] = [await drain(postgres, few), await drain(postgres, many)];
  const held = await drain(postgres, many, { holdsSnapshot: true });

  // The same stretch of each drain: the server is as warm in both, and most of the large backlog is still there.
  const earlyClaim = ({ between }) => between(0.1 * few, 0.6 * few).claim;
  const [whole, heldWhole, heldEnd] = [large.between(0, many), held.between(0, many), held.between(many - few, many)];
  const figure = (name, unit, value, target) => ({ name, unit, samples: [value], ...target });
  return [
    figure(`${format(few)} tasks, drained`, '/s', small.between(0, few).rate),
    figure('  a claim', 'ms', earlyClaim(small)),
    figure('  peak resident memory', 'MB', small.megabytes),
    figure(`${format(many)} tasks, drained`, '/s', whole.rate),
    figure('  a claim', 'ms', earlyClaim(large)),
    // A claim that scanned the backlog would take about ten times as long. The margin is for noise.
    figure(`  against a claim at ${format(few)}`, 'x', earlyClaim(large) / earlyClaim(small), { atMost: 1.25 }),
    figure('  peak resident memory', 'MB', large.megabytes, { under: 100 }),
    figure('The same under an old snapshot', '/s', heldWhole.rate),
    figure('  as a share of the rate without', '%', (100 * heldWhole.rate) / whole.rate),
    figure('  in the last tenth', '/s', heldEnd.rate),
    figure('  a claim in the last tenth', 'ms', heldEnd.claim),
    figure('  peak resident memory', 'MB', held.megabytes, { under: 100 }),
  ];
}
