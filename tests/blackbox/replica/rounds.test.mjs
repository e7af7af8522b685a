// One round trip: as the server counts it, and as a stopwatch outside does.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { allow, idsSeenBy, policy, share } from '../../support/access.mjs';
import { create, newObject, newUser, ok, signIn } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';
import { until } from '../../support/concurrency.mjs';
import { newDatabase, postgresDatabase } from '../../support/database.mjs';
import { formula, newHook, pure, rule } from '../../support/logic.mjs';
import { portOf, withPort } from '../../support/postgres.mjs';
import { Child, freePort } from '../../support/processes.mjs';
import { atEnd } from '../../support/scope.mjs';
import { startServer } from '../../support/server.mjs';
import { runTool, tool } from '../../support/tools.mjs';

const timed = { 'x-os-debug-timing': '1' };

async function roundsOf(call) {
  await ok(call);
  return Number((await call).headers.get('server-timing').match(/rounds;desc="(\d+)"/)[1]);
}

onEachStore((store) => {
  const cluster = useCluster(store, { replicas: 2 });

  test('a warm read or create takes one round', async () => {
    const { root } = cluster;
    const company = await create(root, 'desk_company', { name: 'Rounds' });
    const reads = [
      `/data/desk_company/${company.id}`,
      '/data/desk_ticket?$top=2&$expand=company',
      '/meta/object/desk_ticket',
    ];
    for (const path of reads) assert.equal(await roundsOf(root.get(path, timed)), 1, path);
    assert.equal(await roundsOf(root.post('/data/desk_ticket', { subject: 'Rounds', company: company.id }, timed)), 1);
  });

  test('an update or delete takes two at most', async () => {
    const { root } = cluster;
    const path = `/data/desk_ticket/${(await create(root, 'desk_ticket', { subject: 'Rounds' })).id}`;
    assert.ok([1, 2].includes(await roundsOf(root.patch(path, { hours: 1 }, timed))));
    assert.ok([1, 2].includes(await roundsOf(root.delete(path, undefined, timed))));
  });

  test('a caller whom the replica has not met adds one', async () => {
    const stranger = (await signIn(cluster.servers[0])).on(cluster.servers[1]);
    await ok(cluster.peer.get('/data/desk_company'));
    assert.equal(await roundsOf(stranger.get('/data/desk_company', timed)), 2);
    assert.equal(await roundsOf(stranger.get('/data/desk_company', timed)), 1);
  });

  test("someone else's sign-out costs no round", async () => {
    const { root, peer } = cluster;
    const leave = async () => ok((await newUser(root)).post('/auth/sign-out', {}));
    await ok(peer.get('/data/desk_company'));
    await leave();
    assert.equal(await roundsOf(peer.get('/data/desk_company', timed)), 1);
    await leave();
    assert.equal(await roundsOf(peer.post('/data/desk_company', { name: 'After a sign-out' }, timed)), 1);
  });

  test('row policies and shares cost no round, nor do the writes and sign-ins of others', async () => {
    const { root, database, servers } = cluster;
    const object = await newObject(root, { n: 'number' }, { sharingModel: 'private' });
    const user = (await newUser(root)).on(servers[1]);
    // An admin of the organization is told the timing, and is bound by sharing and policies like any member.
    await database.sql(`UPDATE sys_member SET role = 'admin' WHERE user_id = '${user.id}'`);
    await allow(
      root,
      user,
      {},
      { rowLevelSecurity: [policy(object, 'all', 'n < 5 && owner_id in current_user.org_user_ids')] },
    );
    for (const [id, n] of Object.entries({ shared: 1, large: 9, foreign: 1 })) await create(root, object, { id, n });
    for (const id of ['shared', 'large']) await ok(share(root, object, id, user));
    assert.deepEqual(await idsSeenBy(user, object), ['shared']);

    for (const disturb of [
      () => {},
      () => create(root, object, { n: 1 }),
      () => ok(share(root, object, 'foreign', user)),
      () => signIn(servers[0]),
    ]) {
      for (const send of [
        () => user.get(`/data/${object}?$top=1`, timed),
        () => user.get(`/data/${object}/shared`, timed),
        () => user.post(`/data/${object}`, { n: 1 }, timed),
      ]) {
        await disturb();
        assert.equal(await roundsOf(send()), 1, `${send} after ${disturb}`);
      }
    }
  });

  test('a create with rules and a before hook that does not use ctx.api takes one round', async () => {
    const { root } = cluster;
    const fields = {
      name: { type: 'text', requiredWhen: 'record.n > 0' },
      n: 'number',
      twice: formula('record.n * 2'),
    };
    const object = await newObject(root, fields, { validations: [rule('record.n > 9')] });
    await newHook(root, object, 'beforeInsert', pure('ctx.input.n += 1;'));
    // The right to use it costs nothing either.
    await newHook(root, object, 'beforeInsert', "ctx.input.name = 'Hooked';");
    await create(root, object, { n: 1 });
    const response = await root.post(`/data/${object}`, { n: 2 }, timed);
    assert.deepEqual(
      [await roundsOf(response), response.body.record.name, response.body.record.twice],
      [1, 'Hooked', 6],
    );
  });
});

test('behind a slow link to PostgreSQL, every request is within its budget', async (t) => {
  const roundTripMs = 150; // So long that a busy machine's own delays do not pass for a round trip.
  const { url } = await newDatabase('postgres');
  const port = await freePort();
  const proxy = new Child(process.execPath, [tool('delay-proxy'), port, portOf(url), roundTripMs]);
  atEnd(t, () => proxy.stop());
  const far = postgresDatabase(withPort(url, port));
  await until(() => far.sql('SELECT 1').catch(() => false));

  const server = await startServer(t, { database: far.url });
  assert.match(await runTool('rounds', server, [proxy.pid, roundTripMs]), /^0 of 8 requests over budget$/m);
});
