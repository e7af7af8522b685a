// A watch under faults: it goes on exactly where it was, or says that it cannot.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { ok, unique } from '../../support/api.mjs';
import { startCluster } from '../../support/cluster.mjs';
import { hammerDuring, until } from '../../support/concurrency.mjs';
import { newDatabase, postgresDatabase, stores } from '../../support/database.mjs';
import { recordedEvents, summary, watch, watchRefusal } from '../../support/events.mjs';
import { Proxy } from '../../support/proxy.mjs';

const gone = [410, 'WATCH_CURSOR_GONE'];

const save = (caller, name = unique('doc'), query = '') =>
  ok(caller.put(`/meta/doc/${name}${query}`, { name, content: unique('text') }));

async function churn(caller) {
  const name = unique('doc');
  await save(caller, name);
  await save(caller, name, '?mode=draft');
  await ok(caller.post(`/meta/doc/${name}/publish`, {}));
  await ok(caller.delete(`/meta/doc/${name}`));
}

// Each test has its own servers and mostly waits for their timers, so several run at once.
describe('a watch', { concurrency: 4 }, () => {
  test('ends with an error when the database goes silent, and resumes when it is back', async (t) => {
    const database = await newDatabase('postgres');
    const proxy = await Proxy.start(t, database.url);
    const { root: writer } = await startCluster(t, database);
    const { root } = await startCluster(t, postgresDatabase(proxy.url), { bus: null });
    const watcher = await watch(t, root);
    const { id } = await watcher.caughtUp();

    proxy.stall();
    const missed = await save(writer);
    const errors = await watcher.ended().finally(() => proxy.resume());
    assert.deepEqual(errors, ['SERVICE_UNAVAILABLE']);
    assert.ok(watcher.messages.every(({ data }) => !(data.seq >= missed.seq)));

    await until(async () => (await root.get('/meta/doc')).status === 200);
    const resumed = await watch(t, root, {}, id);
    assert.deepEqual((await resumed.through(missed.seq)).map(summary), await recordedEvents(database, missed.seq - 1));
  });

  test('goes on when the LISTEN connection is killed, which is logged and made anew', async (t) => {
    const { root, peer, database } = await startCluster(t, 'postgres', { replicas: 2, bus: null });
    const listeners = "pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN %'";
    await until(async () => (await database.count(listeners)) === 2);
    const watcher = await watch(t, peer, { since: 0 });

    await database.sql(`SELECT pg_terminate_backend(pid) FROM ${listeners}`);
    await save(root);
    await peer.server.child.printed(/the bus is lost[^]*the bus is back/, 'stderr');
    await until(async () => (await database.count(listeners)) === 2);
    const { seq } = await save(root);
    assert.deepEqual((await watcher.through(seq)).map(summary), await recordedEvents(database));
  });

  test('that is not being read holds up nobody, and skips nothing', async (t) => {
    const { root, database } = await startCluster(t, 'postgres', { bus: null });
    const [slow, quick] = [await watch(t, root, { since: 0 }), await watch(t, root, { since: 0 })];
    await slow.caughtUp();
    const resume = slow.pause();
    let last;
    // More bytes than the sockets hold.
    for (let count = 0; count < 24; count++) {
      await save(root, 'wordy', '?mode=draft');
      last = await ok(root.post('/meta/doc/wordy/publish', { message: 'm'.repeat(400_000) }));
    }
    const history = await recordedEvents(database);
    assert.deepEqual((await quick.through(last.seq)).map(summary), history);

    resume();
    await slow.until(() => slow.hasEnded || slow.messages.at(-1).data.seq === last.seq);
    const rest = await watch(t, root, {}, slow.messages.at(-1).id);
    const seen = [...slow.all('change'), ...(await rest.through(last.seq))];
    assert.deepEqual(seen.map(summary), history);
  });

  for (const store of stores) {
    test(`on ${store}, with no bus, hears by the poll, and has a bookmark within 15 s when idle`, async (t) => {
      const { root, peer } = await startCluster(t, store, { replicas: 2 });
      const watcher = await watch(t, peer, { type: 'doc' });
      await watcher.caughtUp();
      const start = Date.now();
      const wanted = await save(root);
      const unwanted = await ok(root.put('/meta/position/unwatched', { name: 'unwatched', label: 'Unwatched' }));
      await watcher.through(unwanted.seq);
      assert.ok(Date.now() - start < 15_000, `it took ${Date.now() - start} ms`);
      assert.deepEqual(watcher.all('bookmark').at(-1), { seq: unwanted.seq });
      assert.deepEqual(
        watcher.all('change').map(({ hash }) => hash),
        [wanted.version],
      );
    });

    test(`on ${store}, resumed after its replica is killed under writes, gives exactly the history`, async (t) => {
      const { root, peer, servers, database } = await startCluster(t, store, { replicas: 4, bus: null });
      const watchers = [await watch(t, root.on(servers[1]), { since: 0 })];
      await hammerDuring([() => churn(root), () => churn(peer)], async (finished) => {
        for (const [victim, next] of [servers.slice(1, 3), servers.slice(2, 4)]) {
          const watcher = watchers.at(-1);
          await watcher.through((await watcher.caughtUp()).data.seq + 20);
          await victim.kill('SIGKILL');
          await watcher.ended();
          const atDeath = finished.length;
          await until(() => finished.length >= atDeath + 4);
          watchers.push(await watch(t, root.on(next), {}, watcher.messages.at(-1).id));
        }
        await watchers.at(-1).caughtUp();
      });
      await watchers.at(-1).through((await save(root)).seq);
      const seen = watchers.flatMap((watcher) => watcher.all('change'));
      assert.deepEqual(seen.map(summary), await recordedEvents(database));
    });

    test(`on ${store}, takes no cursor from a lost time or from another database`, async (t) => {
      const { root, database } = await startCluster(t, store);
      const kept = await (await watch(t, root)).caughtUp();
      const restore = await database.backUp();
      const { seq } = await save(root);
      const watcher = await watch(t, root);
      const lost = await watcher.caughtUp();

      await restore();
      assert.deepEqual(await watchRefusal(root, { since: seq }), gone);
      assert.deepEqual(await watchRefusal(root, {}, lost.id), gone);
      assert.equal((await save(root)).seq, seq);
      await save(root);
      assert.deepEqual(await watchRefusal(root, {}, lost.id), gone, 'the history has grown past it again');
      assert.equal((await watcher.ended()).length, 1);
      assert.deepEqual(watcher.all('change'), []);
      const resumed = await watch(t, root, {}, kept.id);
      assert.deepEqual((await resumed.through(seq + 1)).map(summary), await recordedEvents(database, kept.data.seq));

      const stranger = await startCluster(t, store);
      assert.deepEqual(await watchRefusal(stranger.root, {}, kept.id), gone);
    });

    test(`on ${store}, reports a hole in the history and does not step over it`, async (t) => {
      const { root, database } = await startCluster(t, store);
      const { seq } = await save(root);
      await save(root);
      await database.sql(`DELETE FROM sys_metadata_history WHERE event_seq = ${seq}`);
      const watcher = await watch(t, root, { since: 0 });
      assert.deepEqual(await watcher.ended(), ['WATCH_CURSOR_GONE']);
      assert.ok(watcher.messages.every(({ data }) => !(data.seq >= seq)));
    });

    test(`on ${store}, does not hold up a SIGTERM`, async (t) => {
      const { root } = await startCluster(t, store, { bus: null, 'drain-timeout': 50 });
      const watchers = [await watch(t, root), await watch(t, root, { since: 0 })];
      for (const watcher of watchers) await watcher.caughtUp();
      const start = Date.now();
      await root.server.stop();
      for (const watcher of watchers) await watcher.ended();
      assert.ok(Date.now() - start < 15_000, `it took ${Date.now() - start} ms`);
    });
  }
});
