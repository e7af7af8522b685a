// Each change to an account bites on the next request to another replica, which had it cached.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { asAdmin, newKey, newMember, password, removeMember, roundsOfRead } from '../../support/accounts.mjs';
import { setRole, sqlTime } from '../../support/accounts.mjs';
import { newUser, ok, signIn } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';

// An organization admin may do both, and a plain member neither.
const probes = {
  read: [200, (caller) => caller.get('/data/desk_company')],
  write: [201, (caller) => caller.post('/data/desk_company', { name: `Probe ${Math.random()}` })],
};

const api = (send) => (context) => ok(send(context));
const sql =
  (text) =>
  ({ database, user, key }) =>
    database.sql(text.replaceAll(':user', `'${user.id}'`).replaceAll(':key', `'${key.id}'`));
const admin = (route) => api(({ root, user }) => asAdmin(root, route, { userId: user.id, newPassword: password }));

// What the user's session and key get afterwards. Null is what they got before.
const changes = [
  ['a role is lowered', 403, 403, api(({ root, user }) => setRole(root, user, 'member'))],
  ['a role is lowered by SQL', 403, 403, sql("UPDATE sys_member SET role = 'member' WHERE user_id = :user")],
  ['a member is removed', 401, 401, api(({ root, user }) => removeMember(root, user))],
  ['a member is removed by SQL', 401, 401, sql('DELETE FROM sys_member WHERE user_id = :user')],
  ['a user is banned', 401, 401, admin('ban-user')],
  ['a user is banned by SQL', 401, 401, sql('UPDATE sys_user SET banned = true WHERE id = :user')],
  ['a user is deleted by SQL', 401, 401, sql('DELETE FROM sys_user WHERE id = :user')],
  ['an admin sets a password', 401, 403, admin('set-user-password')],
  ['an admin revokes sessions', 401, null, admin('revoke-user-sessions')],
  ['a session is revoked', 401, null, api(({ user }) => user.post('/auth/revoke-session', { token: user.token }))],
  ['a session is deleted by SQL', 401, null, sql('DELETE FROM sys_session WHERE user_id = :user')],
  ['a key is revoked', null, 401, api(({ user, key }) => user.patch(`/data/sys_api_key/${key.id}`, { revoked: true }))],
  ['a key is revoked by SQL', null, 401, sql('UPDATE sys_api_key SET revoked = true WHERE id = :key')],
  ['a key is expired by SQL', null, 401, sql(`UPDATE sys_api_key SET expires_at = ${sqlTime(-1000)} WHERE id = :key`)],
  ['a key is replaced by SQL', null, 401, sql('UPDATE sys_api_key SET key = id WHERE id = :key')],
  ['a key is given away by SQL', null, 401, sql("UPDATE sys_api_key SET user_id = 'nobody' WHERE id = :key")],
  ['a key is deleted by SQL', null, 401, sql('DELETE FROM sys_api_key WHERE id = :key')],
];

onEachStore((store) => {
  const cluster = useCluster(store, { replicas: 2 });

  for (const [name, bySession, byKey, change] of changes) {
    test(name, async () => {
      // Apart, because the first request that notices a change brings the replica up to date for the others.
      for (const [kind, [before, probe]] of Object.entries(probes)) {
        const user = await newMember(cluster.root, 'admin');
        const key = await newKey(user, cluster.servers[1]);
        const callers = [
          [key, byKey],
          [user.on(cluster.servers[1]), bySession],
        ];
        for (const [caller] of callers) await ok(probe(caller), before);
        await change({ ...cluster, user, key });
        for (const [caller, after] of byKey ? callers : [...callers].reverse())
          assert.equal((await probe(caller)).status, after ?? before, kind);
      }
    });
  }

  test('a cold key takes two rounds, and a warm one takes one whatever others do', async () => {
    const { root, peer, servers } = cluster;
    const [key, sibling] = [await newKey(root, servers[1]), await newKey(root)];
    await ok(peer.get('/data/desk_company'));
    assert.equal(await roundsOfRead(key), 2);
    for (const [name, happen] of Object.entries({
      nothing: async () => {},
      'a sign-in': () => newUser(root),
      "its maker's sign-in and sign-out": async () => ok((await signIn(servers[0])).post('/auth/sign-out', {})),
      'the use of another key': () => ok(sibling.post('/data/desk_company', { name: 'By a key' })),
      'its revocation': () => ok(root.patch(`/data/sys_api_key/${sibling.id}`, { revoked: true })),
      'a ban': async () => ok(asAdmin(root, 'ban-user', { userId: (await newUser(root)).id })),
    })) {
      await happen();
      assert.equal(await roundsOfRead(key), 1, `after ${name}`);
    }
  });
});
