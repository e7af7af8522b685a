// From the acknowledgement of a save on one replica to its event at the watchers of another, on PostgreSQL.
// One save is in flight at a time. One thread reads all the watchers, and its own delay is part of the figures, so it
// only notes what came and when, and checks it afterwards.
import assert from 'node:assert/strict';
import net from 'node:net';

import { ok, unique } from '../../tests/support/api.mjs';
import { startCluster } from '../../tests/support/cluster.mjs';
import { newDatabase } from '../../tests/support/database.mjs';
import { atEnd, withScope } from '../../tests/support/scope.mjs';
import { from, head } from '../../tests/support/wire.mjs';
import { interleave } from '../load.mjs';
import { percentile } from '../report.mjs';

/** Watchers on bare sockets. */
class Audience {
  #buffer = Buffer.alloc(65_536);
  #size;
  #awaited;

  constructor(size) {
    this.#size = size;
  }

  async join(scope, caller) {
    const caughtUp = this.next('event: bookmark');
    for (let count = 0; count < this.#size; count++) {
      const onread = { buffer: this.#buffer, callback: (length) => this.#note(length) };
      const socket = net.connect({ host: '127.0.0.1', port: caller.server.port, onread });
      atEnd(scope, () => socket.destroy());
      socket.write(head('GET', '/meta/_watch', from(caller)));
    }
    await caughtUp;
  }

  /** Resolves with a `{ text, at }` for each watcher, once all have been sent `mark`. */
  next(mark) {
    return new Promise((resolve) => (this.#awaited = { mark, arrivals: [], resolve }));
  }

  #note(length) {
    const { mark, arrivals, resolve } = this.#awaited;
    const text = this.#buffer.latin1Slice(0, length);
    if (text.includes(mark) && arrivals.push({ text, at: performance.now() }) === this.#size) resolve(arrivals);
  }
}

/** Each watcher's delay in milliseconds. An event that outruns the acknowledgement counts as 0. */
async function timeOneSave(root, audience) {
  const arrivals = audience.next('event: change');
  const receipt = await ok(root.put('/meta/position/measured', { name: 'measured', label: unique('label') }));
  const acknowledgedAt = performance.now();
  return (await arrivals).map(({ text, at }) => {
    assert.ok(text.includes(`"hash":"${receipt.version}"`), text);
    return Math.max(0, at - acknowledgedAt);
  });
}

const timeSaves = ({ root, peer }, watcherCount, seconds) =>
  withScope(async (scope) => {
    const audience = new Audience(watcherCount);
    await audience.join(scope, peer);
    await timeOneSave(root, audience); // Prepares the statements.
    const delays = [];
    const end = performance.now() + 1000 * seconds;
    while (performance.now() < end) delays.push(...(await timeOneSave(root, audience)));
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
