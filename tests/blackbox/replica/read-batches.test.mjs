// Gets that arrive together share a round trip, and on PostgreSQL a statement. Each is still its own caller's.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { allow, crud, policy, share } from '../../support/access.mjs';
import { create, newObject, newUser, ok } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';
import { atOnce } from '../../support/concurrency.mjs';
import { scrape } from '../../support/metrics.mjs';
import { answers } from '../../support/together.mjs';

/** Sends each caller's get of each path alone, and then all at once. Gives the statuses, which must be the same. */
async function getAll(t, root, callers, paths) {
  const gets = callers.flatMap((caller) => paths.map((path) => [caller, 'GET', path]));
  const alone = [];
  for (const [caller, , path] of gets) alone.push(await caller.get(path));

  const route = { method: 'GET', route: '/api/v1/data/:/:' };
  const rounds = async () => (await scrape(root.server, root.token))('lockstep_http_request_rounds_sum', route);
  const before = await rounds();
  const batched = await answers(t, gets);
  const outcome = ({ status, body }) => ({ status, body });
  assert.deepEqual(batched.map(outcome), alone.map(outcome));
  assert.equal((await rounds()) - before, gets.length, 'none had to run again alone');
  return batched.map(({ status }) => status).join(' ');
}

onEachStore((store) => {
  const cluster = useCluster(store, { threads: 1 });

  test('a policy on each kind of value binds each caller in a batch', async (t) => {
    const { root } = cluster;
    const name = await newObject(root, { who: 'text', kind: 'text', n: 'number', is_open: 'boolean', due: 'date' });
    const users = await atOnce(2, () => newUser(root));
    const using = `who == current_user.id && kind in ['a', '{"b",c}'] && n > 1.5 && is_open && due < '2030-01-01'`;
    for (const user of users)
      await allow(root, user, { [name]: crud }, { rowLevelSecurity: [policy(name, 'select', using)] });

    const seen = { who: users[0].id, kind: '{"b",c}', n: 2, is_open: true, due: '2029-12-31' };
    const changes = [{}, { who: users[1].id }, { kind: 'b' }, { n: 1.5 }, { is_open: false }, { due: '2030-01-01' }];
    const records = await atOnce(changes.length, (index) => create(root, name, { ...seen, ...changes[index] }));
    const paths = records.map(({ id }) => `/data/${name}/${id}`);
    assert.equal(await getAll(t, root, users, paths), '200 404 404 404 404 404 404 200 404 404 404 404');
  });

  test('owners, shares and expansions hold in a batch', async (t) => {
    const { root } = cluster;
    const isPrivate = { sharingModel: 'private' };
    const parent = await newObject(root, { name: 'text' }, isPrivate);
    const child = await newObject(root, { parent: { type: 'lookup', reference: parent } }, isPrivate);
    const [owner, friend, stranger] = await atOnce(3, () => newUser(root));
    for (const user of [owner, friend, stranger]) await allow(root, user, { [parent]: crud, [child]: crud });
    const values = { parent: (await create(owner, parent, { name: 'secret' })).id };
    const [shared, kept] = await atOnce(2, () => create(owner, child, values));
    await ok(share(owner, child, shared.id, friend), 201);

    const paths = [shared.id, kept.id, encodeURIComponent('"},NULL\\')].map(
      (id) => `/data/${child}/${id}?expand=parent`,
    );
    assert.equal(await getAll(t, root, [owner, friend, stranger], paths), '200 200 404 200 404 404 404 404 404');
  });
});
