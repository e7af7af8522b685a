// From the acknowledgement of a save on one replica to its event at the watchers of another, on PostgreSQL.
// One save is in flight at a time. One thread reads all the watchers, and its own delay is part of the figures.
import assert from 'node:assert/strict';

import { ok, unique } from '../../tests/support/api.mjs';
import { startCluster } from '../../tests/support/cluster.mjs';
import { newDatabase } from '../../tests/support/database.mjs';
import { watch } from '../../tests/support/events.mjs';
import { withScope } from '../../tests/support/scope.mjs';
import { interleave } from '../load.mjs';

const percentile = (sorted, share) => sorted[Math.ceil(share * sorted.length) - 1];

/** Each watcher's delay in milliseconds. An event that outruns the acknowledgement counts as 0. */
async function timeOneSave(root, watchers) {
  const arrivals = watchers.map(async (watcher) => {
    let arrival;
    const note = ({ kind, data }) => kind === 'change' && (arrival = { seq: data.seq, at: performance.now() });
    watcher.on('message', note);
    await watcher.until(() => arrival);
    watcher.off('message', note);
    watcher.messages.length = 0;
    return arrival;
  });
  const receipt = await ok(root.put('/meta/position/measured', { name: 'measured', label: unique('label') }));
  const acknowledgedAt = performance.now();
  return (await Promise.all(arrivals)).map(({ seq, at }) => {
    assert.equal(seq, receipt.seq);
    return Math.max(0, at - acknowledgedAt);
  });
}

const timeSaves = ({ root, peer }, watcherCount, seconds) =>
  withScope(async (scope) => {
    const watchers = [];
    while (watchers.length < watcherCount) watchers.push(await watch(scope, peer));
    await timeOneSave(root, watchers); // Prepares the statements.
    const delays = [];
    const end = performance.now() + 1000 * seconds;
    while (performance.now() < end) delays.push(...(await timeOneSave(root, watchers)));
    delays.sort((a, b) => a - b);
    return { median: percentile(delays, 0.5), tail: percentile(delays, 0.99) };
  });

export const measure = ({ postgres, seconds, repeats }) =>
  withScope(async (scope) => {
    const cluster = await startCluster(scope, await newDatabase('postgres', postgres.url), { replicas: 2, bus: null });
    const results = await interleave(repeats, {
      '1 watcher': () => timeSaves(cluster, 1, seconds),
      '1,000 watchers': () => timeSaves(cluster, 1000, seconds),
    });
    return Object.entries(results).flatMap(([name, runs]) => [
      { name: `${name}, median`, unit: 'ms', samples: runs.map(({ median }) => median), under: 10 },
      { name: '  99th percentile', unit: 'ms', samples: runs.map(({ tail }) => tail) },
    ]);
  });
