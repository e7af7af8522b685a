// Three replicas on one database, with no bus.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { create, newObject, ok, query, refused, saveObject, signIn, unique } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';
import { runTool } from '../../support/tools.mjs';

onEachStore((store) => {
  const cluster = useCluster(store, { replicas: 3 });

  test('booting at once on an empty database makes one admin and seeds once', async () => {
    const counts = { sys_user: 1, sys_organization: 1, sys_member: 1, desk_company: 3, desk_ticket: 3 };
    for (const [table, count] of Object.entries(counts)) {
      assert.equal(await cluster.database.count(table), count, table);
    }
    for (const server of cluster.servers) {
      const root = await signIn(server);
      assert.equal(root.id, cluster.root.id);
      const tickets = await query(root, 'desk_ticket', { orderBy: [{ field: 'number' }] });
      assert.deepEqual(
        tickets.map(({ number }) => number),
        ['T-00001', 'T-00002', 'T-00003'],
      );
    }
  });

  test('no replica gives a stale answer after any of ten kinds of change on another', async () => {
    const [first, ...others] = cluster.servers;
    const urls = others.map(({ url }) => url);
    assert.match(await runTool('coherence', first, urls, { ROUNDS: 3 }), /^0 stale answers of 60$/m);
  });

  test('a refusal is as fresh as an answer', async () => {
    const { root, peer } = cluster;
    const name = unique('t');
    await refused(peer.get(`/data/${name}`), 404, 'OBJECT_NOT_FOUND');
    await ok(saveObject(root, name, { title: { type: 'text', maxLength: 3 } }));
    await refused(peer.post(`/data/${name}`, { title: 'longer' }), 400, 'VALIDATION_FAILED');
    await ok(saveObject(root, name, { title: 'text' }));
    await create(peer, name, { title: 'longer' });
    await refused(peer.get(`/data/${name}?size=1`), 400, 'INVALID_FIELD');
    await ok(saveObject(root, name, { title: 'text', size: 'number' }));
    await ok(peer.get(`/data/${name}?size=1`));
  });

  test('an answer that needs no SQL is fresh', async () => {
    const { root, peer } = cluster;
    const name = await newObject(root, { title: 'text' });
    for (const label of ['First', 'Second', 'Third']) {
      await ok(saveObject(root, name, { title: 'text' }, { label }));
      assert.equal((await ok(peer.get(`/meta/object/${name}`))).item.label, label);
    }
  });
});
