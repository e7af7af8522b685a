// The change log is cut down to its last entries.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { grant, newObject, newUser, ok, refused } from '../../support/api.mjs';
import { onEachStore, startCluster } from '../../support/cluster.mjs';
import { until } from '../../support/concurrency.mjs';
import { recordedEvents, summary, watch } from '../../support/events.mjs';

onEachStore((store) => {
  test('a replica that slept past the compaction reloads, and its watch misses nothing', async (t) => {
    const { root, peer, database } = await startCluster(t, store, { replicas: 2, 'kept-log-entries': 3 });
    const doomed = await newObject(root, { a: 'text' });
    const user = await newUser(root);
    const grantId = await grant(root, user, 'desk_auditor_access');
    await ok(user.on(peer.server).get('/data/desk_company'));
    await ok(peer.get(`/data/${doomed}`));
    const watcher = await watch(t, peer);
    const since = (await watcher.caughtUp()).data.seq;

    // With the write lock held here, the replica cannot fall asleep holding it.
    const sql = database.connect(t);
    await sql(store === 'sqlite' ? 'BEGIN IMMEDIATE' : 'BEGIN');
    peer.server.child.signal('SIGSTOP');
    await sql('ROLLBACK');
    let added;
    try {
      await ok(root.delete(`/data/sys_user_permission_set/${grantId}`));
      await ok(root.delete(`/meta/object/${doomed}`));
      for (let i = 0; i < 5; i++) added = await newObject(root, { a: 'text' });
      await until(async () => (await database.count('lockstep_log')) === 3);
    } finally {
      peer.server.child.signal('SIGCONT');
    }

    await refused(user.on(peer.server).get('/data/desk_company'), 403, 'PERMISSION_DENIED');
    await ok(peer.get(`/data/${doomed}`), 404);
    await ok(peer.get(`/data/${added}`));
    const events = await recordedEvents(database, since);
    assert.deepEqual((await watcher.through(since + events.length)).map(summary), events);
  });
});
