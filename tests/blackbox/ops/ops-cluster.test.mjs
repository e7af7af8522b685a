// GET /cluster, and the heartbeats behind it.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { sqlTime } from '../../support/accounts.mjs';
import { create, newObject, ok } from '../../support/api.mjs';
import { startCluster } from '../../support/cluster.mjs';
import { until } from '../../support/concurrency.mjs';
import { stores } from '../../support/database.mjs';
import { scrape } from '../../support/metrics.mjs';
import { startServer } from '../../support/server.mjs';

const clusterOf = (caller) => ok(caller.get('/cluster'));
const idsOf = async (caller) => (await clusterOf(caller)).replicas.map(({ id }) => id);

async function settled(caller) {
  let cluster;
  await until(async () =>
    (cluster = await clusterOf(caller)).replicas.every((one) => one.position === cluster.position),
  );
  return cluster;
}

function defineTests(store) {
  test('replicas are listed from their boot, follow the log, and leave or lapse', async (t) => {
    const { root, database, servers } = await startCluster(t, store);
    const boot = () => startServer(t, { database: database.url, bus: 'none' });
    const [second, third] = [await boot(), await boot()];
    const nodeOf = async (server) =>
      (await scrape(server, root.token)).samples.find(({ name }) => name === 'lockstep_build_info').labels.node;
    const ids = await idsOf(root);
    assert.deepEqual(ids, await Promise.all([servers[0], second, third].map(nodeOf)));

    const before = await settled(root);
    const { version } = (await ok(root.get('/health'))).data;
    for (const { startedAt, seenAt, ...rest } of before.replicas) {
      assert.deepEqual(rest, { id: rest.id, version, position: before.position });
      for (const time of [startedAt, seenAt]) assert.equal(new Date(time).toISOString(), time);
      assert.ok(startedAt <= seenAt);
    }

    await third.kill();
    await newObject(root, { title: 'text' });
    const position = Number(await database.sql('SELECT position FROM lockstep_head'));
    const positions = async () => (await clusterOf(root)).replicas.map((one) => one.position).join();
    await until(async () => (await positions()) === [position, position, before.position].join());
    await second.stop();
    assert.deepEqual(await idsOf(root), [ids[0], ids[2]]);
    assert.equal((await clusterOf(root)).position, position, 'heartbeats stay off the log');

    await database.sql(`UPDATE lockstep_replica SET seen_at = ${sqlTime(-31_000)} WHERE id = '${ids[2]}'`);
    assert.deepEqual(await idsOf(root), [ids[0]]);
    await boot();
    assert.equal(await database.count(`lockstep_replica WHERE id = '${ids[2]}'`), 0);
  });

  test('an idle replica reports seldom, and one whose reports fail serves on and comes back', async (t) => {
    const { root, database, servers } = await startCluster(t, store);
    await settled(root);
    const reports = new Set();
    const start = Date.now();
    for (let i = 0; i < 5; i++) {
      await create(root, 'desk_company', { name: `Company ${i}` });
      reports.add((await clusterOf(root)).replicas[0].seenAt);
      await sleep(500);
    }
    assert.ok(reports.size <= 1 + Math.ceil((Date.now() - start) / 10_000), [...reports].join());

    await database.sql('DELETE FROM lockstep_replica; ALTER TABLE lockstep_replica RENAME TO aside');
    const object = await newObject(root, { title: 'text' });
    await until(async () => (await scrape(servers[0], root.token))('lockstep_heartbeat_failures_total') > 0);
    await create(root, object, { title: 'Still served' });
    await database.sql('ALTER TABLE aside RENAME TO lockstep_replica');
    await until(async () => (await idsOf(root)).length === 1);
  });
}

// Each has a database of its own, and mostly waits for polls.
for (const store of stores) describe(store, { concurrency: true }, () => defineTests(store));

test('on PostgreSQL, a lock on the list holds up no request, no change and no exit', async (t) => {
  const { root, database, servers } = await startCluster(t, 'postgres');
  await database.connect(t)('BEGIN; LOCK TABLE lockstep_replica');
  await newObject(root, { title: 'text' });
  await until(async () => {
    await create(root, await newObject(root, { title: 'text' }), { title: 'Served' });
    return (await scrape(servers[0], root.token))('lockstep_heartbeat_failures_total') > 0;
  });
  await servers[0].stop();
});
