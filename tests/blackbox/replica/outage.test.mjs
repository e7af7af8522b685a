// Closed on failure: a replica that cannot prove itself current answers 503, and recovers by itself.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { create, grant, newObject, newUser, ok, refused, unique } from '../../support/api.mjs';
import { startCluster } from '../../support/cluster.mjs';
import { atOnce, until } from '../../support/concurrency.mjs';
import { newDatabase, postgresDatabase } from '../../support/database.mjs';
import { Postgres } from '../../support/postgres.mjs';
import { Proxy } from '../../support/proxy.mjs';
import { atEnd } from '../../support/scope.mjs';

async function owned(t, starting) {
  const postgres = await starting;
  atEnd(t, () => postgres.stop());
  return postgres;
}

/** A replica that reaches `database` through a proxy, and a user whom it has cached with a grant. */
async function behindProxy(t, database) {
  const proxy = await Proxy.start(t, database.url);
  const { root } = await startCluster(t, postgresDatabase(proxy.url));
  const user = await newUser(root);
  const grantId = await grant(root, user, 'desk_auditor_access');
  await ok(user.get('/data/desk_company'));
  return {
    proxy,
    root,
    user,
    revoke: () => database.sql(`DELETE FROM sys_user_permission_set WHERE id = '${grantId}'`),
  };
}

/** Answers, refusals and writes alike get 503 within the promised 5 s, while the process still counts as alive. */
async function assertClosed(root) {
  const start = Date.now();
  const calls = [
    root.get('/data/desk_company'),
    root.get('/meta/object/desk_ticket'),
    root.get('/data/no_such_object'),
    root.post('/data/desk_company', { name: unique('closed') }),
  ];
  for (const { headers } of await Promise.all(calls.map((call) => refused(call, 503, 'SERVICE_UNAVAILABLE')))) {
    assert.match(headers.get('retry-after'), /^\d+$/);
  }
  assert.ok(Date.now() - start < 5000, `it took ${Date.now() - start} ms`);
  await ok(root.server.anonymous.get('/ready'), 503);
  await ok(root.server.anonymous.get('/health'));
}

async function firstAnswer(caller, path) {
  let status;
  await until(async () => (status = (await caller.get(path)).status) !== 503);
  return status;
}

test('the database stops, and starts again', async (t) => {
  const postgres = await owned(t, Postgres.create());
  const { root } = await startCluster(t, await newDatabase('postgres', postgres.url), { bus: null });
  await ok(root.get('/data/desk_company'));

  await postgres.stop();
  await assertClosed(root);

  await postgres.start();
  assert.equal(await firstAnswer(root, '/data/desk_company'), 200);
  await create(root, 'desk_company', { name: 'After the outage' });
  await ok(root.server.anonymous.get('/ready'));
});

test('the network stalls, a grant is revoked meanwhile, and the network comes back', async (t) => {
  const { proxy, root, user, revoke } = await behindProxy(t, await newDatabase('postgres'));

  proxy.stall();
  await revoke();
  await assertClosed(root);

  proxy.resume();
  assert.equal(await firstAnswer(user, '/data/desk_company'), 403);
  await create(root, 'desk_company', { name: 'After the stall' });
});

test('dead connections to a server that still answers are given up in time, and replaced', async (t) => {
  const { proxy, root } = await behindProxy(t, await newDatabase('postgres'));

  proxy.strand();
  const start = Date.now();
  const { status } = await root.get('/data/desk_company');
  assert.ok([200, 503].includes(status), `status ${status}`);
  assert.ok(Date.now() - start < 5000, `it took ${Date.now() - start} ms`);
  assert.equal(await firstAnswer(root, '/data/desk_company'), 200);
});

test('requests that queue during a stall do not add their waits together', async (t) => {
  const { proxy, root } = await behindProxy(t, await newDatabase('postgres'));

  proxy.stall();
  const waits = await atOnce(60, async (index) => {
    await sleep(index * 20);
    const start = Date.now();
    const name = unique('queued');
    const calls = [
      () => root.get('/data/desk_company/x'),
      () => root.get('/data/desk_company'),
      () => root.put(`/meta/position/${name}`, { name, label: name }),
    ];
    await refused(calls[index % calls.length](), 503, 'SERVICE_UNAVAILABLE');
    return Date.now() - start;
  });
  proxy.resume();
  assert.ok(Math.max(...waits) < 5000, `one took ${Math.max(...waits)} ms`);
});

test('a write that meets a stall while it is rolled back does not wait once more to catch up', async (t) => {
  const { proxy, root, user, revoke } = await behindProxy(t, await newDatabase('postgres'));
  await grant(root, user, 'desk_agent_access');
  await create(user, 'desk_ticket', { subject: 'Warm' });

  const subject = unique('stale');
  proxy.stall();
  const writing = user.post('/data/desk_ticket', { subject });
  await proxy.holds(subject);
  await revoke();
  proxy.stallAt('ROLLBACK');
  const start = Date.now();
  proxy.resume();

  await refused(writing, 503, 'SERVICE_UNAVAILABLE');
  assert.ok(Date.now() - start < 5000, `it took ${Date.now() - start} ms`);
  proxy.resume();
});

test('a write whose answer is lost says that its outcome is unknown, and is not sent again', async (t) => {
  const database = await newDatabase('postgres');
  const { proxy, root } = await behindProxy(t, database);
  const name = await newObject(root, { title: 'text' });
  await create(root, name, { title: 'first' });

  const title = unique('once');
  proxy.loseAnswerTo(title);
  const { text } = await refused(root.post(`/data/${name}`, { title }), 503, 'SERVICE_UNAVAILABLE');
  assert.match(text, /outcome is unknown/);

  await create(root, name, { title: 'last' });
  assert.equal(await database.count(`${name} WHERE title = '${title}'`), 1);
});

test('a standby proves nothing, until it is promoted', async (t) => {
  const primary = await owned(t, Postgres.create());
  const { proxy, root, user } = await behindProxy(t, await newDatabase('postgres', primary.url));
  const standby = await owned(t, primary.createStandby());
  await primary.stop();

  proxy.switchTo(standby.port);
  await assertClosed(root);

  await postgresDatabase(standby.url).sql('SELECT pg_promote()');
  assert.equal(await firstAnswer(user, '/data/desk_company'), 200);
  await create(root, 'desk_company', { name: 'After the failover' });
});
