// The bus: what is announced on it, and that nothing which happens to it does harm.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { create, definition, grant, newObject, newSet, newUser, ok, unique } from '../../support/api.mjs';
import { startCluster } from '../../support/cluster.mjs';
import { until } from '../../support/concurrency.mjs';
import { watch } from '../../support/events.mjs';
import { Proxy } from '../../support/proxy.mjs';
import { Redis } from '../../support/redis.mjs';

const channel = 'metadata.mutated';
const parsed = (texts) => texts.flatMap((text) => (text.startsWith('{"originNode') ? JSON.parse(text) : []));

async function subscribed(redis, count) {
  await until(async () => Number((await redis.command('PUBSUB', 'NUMSUB', channel)).split('\n')[1]) >= count);
}

async function onRedis(t, store) {
  const redis = await Redis.create(t, { password: 'p@ss/word:1' });
  const cluster = await startCluster(t, store, { replicas: 2, bus: redis.url });
  await subscribed(redis, 2);
  const texts = await redis.subscribe(t, channel);
  return { ...cluster, heard: async () => parsed(texts()), say: (text) => redis.command('PUBLISH', channel, text) };
}

async function onPostgres(t) {
  const cluster = await startCluster(t, 'postgres', { replicas: 2, bus: 'postgres' });
  const sql = cluster.database.connect(t);
  let printed = await sql(`LISTEN "${channel}"`);
  const heard = async () => {
    printed += await sql('SELECT 1');
    return parsed([...printed.matchAll(/with payload "(.*)" received/g)].map(([, text]) => text));
  };
  return { ...cluster, heard, say: (text) => cluster.database.sql(`NOTIFY "${channel}", $q$${text}$q$`) };
}

const setups = {
  'Redis, with SQLite': (t) => onRedis(t, 'sqlite'),
  'Redis, with PostgreSQL': (t) => onRedis(t, 'postgres'),
  'LISTEN and NOTIFY': onPostgres,
};

describe('the bus', { concurrency: 3 }, () => {
  for (const [title, start] of Object.entries(setups)) {
    test(`${title}: every kind of change is announced, drafts and records never, and rubbish does no harm`, async (t) => {
      const { root, peer, heard, say } = await start(t);
      async function announces(wanted, change) {
        const before = (await heard()).length;
        await change();
        const matches = (message) => Object.entries(wanted).every(([key, value]) => message[key] === value);
        await until(async () => (await heard()).slice(before).some(matches));
        return (await heard()).slice(before);
      }

      const name = unique('t');
      const path = `/meta/object/${name}`;
      const item = { type: 'object', name };
      const saved = await announces(item, () => ok(root.put(path, definition(name, { a: 'text' }))));
      const { originNode, ...address } = saved.at(-1);
      assert.deepEqual(address, { ...item, state: 'active', organizationId: null });
      assert.match(originNode, /^\S{8,}$/);

      const marker = { type: 'permission' };
      const quiet = await announces(marker, async () => {
        await ok(root.put(`${path}?mode=draft`, definition(name, { a: 'text', b: 'text' })));
        await create(root, name, { a: 'x' });
        await newSet(root, {});
      });
      assert.ok(!quiet.some(({ type }) => type === 'object'));

      const published = await announces(item, () => ok(peer.post(`${path}/publish`, {})));
      assert.notEqual(published.at(-1).originNode, originNode);
      await announces(item, () => ok(root.post(`${path}/rollback?force=true`, { toVersion: 1 })));
      await announces(item, () => ok(root.delete(path)));

      const user = await newUser(root);
      await announces({ type: 'user' }, () => grant(root, user, 'desk_auditor_access'));
      await announces({ type: 'session' }, () => ok(user.post('/auth/sign-out', {})));
      const headers = { authorization: `Bearer ${root.token}`, 'content-type': 'application/json' };
      const setting = { method: 'PUT', headers, body: '{"timezone":"Asia/Tokyo"}' };
      await announces({}, () => fetch(`${root.server.url}/api/settings/localization`, setting));

      const lie = JSON.stringify({ type: 'object', name: 'desk_company', state: 'deleted' });
      for (const text of ['', '{', 'null', '[]', '{"a":"\\ud800"}', '['.repeat(3000), lie, lie]) await say(text);
      for (const caller of [root, peer]) await ok(caller.get('/data/desk_company'));
    });
  }

  test('a Redis that is away at boot, restarts or stalls is logged and mended, and no answer is stale', async (t) => {
    const redis = await Redis.create(t);
    const proxy = await Proxy.start(t, redis.url);
    await redis.stop();
    const { root, peer } = await startCluster(t, 'postgres', { replicas: 2, bus: proxy.url });
    const watcher = await watch(t, peer, { type: 'object' });
    await watcher.caughtUp();

    const faults = [
      [() => {}, () => redis.start()],
      [() => redis.stop(), () => redis.start()],
      [() => proxy.strand(), () => {}],
    ];
    for (const [index, [fail, mend]] of faults.entries()) {
      const logged = (words) => until(() => peer.server.child.stderr.split(words).length > index + 1);
      await fail();
      const name = await newObject(root, { a: 'text' });
      await watcher.until(() => watcher.all('change').some(({ ref }) => ref.name === name));
      await ok(peer.get(`/data/${name}`));
      await logged('the bus is lost');
      await mend();
      await logged('the bus is back');
      await until(() => root.server.child.stderr.split('the bus is back').length > index + 1);
    }

    const texts = await redis.subscribe(t, channel);
    const name = await newObject(root, { a: 'text' });
    await until(() => parsed(texts()).some((message) => message.name === name));
  });

  test('a LISTEN connection that stalls is logged and mended', async (t) => {
    const { database } = await startCluster(t, 'postgres');
    const proxy = await Proxy.start(t, database.url);
    const { servers } = await startCluster(t, { url: proxy.url }, { bus: 'postgres' });
    await until(() => database.count(`pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'`));
    proxy.strand();
    await servers[0].child.printed(/the bus is lost[^]*the bus is back/, 'stderr');
  });

  test("a wrong password is logged with Redis's reason, and is not shown", async (t) => {
    const redis = await Redis.create(t, { password: 'right' });
    const { root } = await startCluster(t, 'sqlite', { bus: redis.url.replace('right', 'hunter2') });
    await root.server.child.printed(/the bus is lost.*WRONGPASS/, 'stderr');
    assert.doesNotMatch(root.server.child.stderr, /hunter2/);
  });

  test('one that reaches no other process says so at boot', async (t) => {
    for (const store of ['sqlite', 'postgres']) {
      const { root } = await startCluster(t, store, { bus: store === 'sqlite' ? null : 'none' });
      await root.server.child.printed(/reaches no other process/, 'stderr');
    }
  });
});
