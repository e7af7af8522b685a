// API keys: what they are, and what they cannot do.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { test } from 'node:test';

import { asAdmin, browser, newEmail, newKey, password, reach, reachAll } from '../../support/accounts.mjs';
import { sha256, trySignIn } from '../../support/accounts.mjs';
import { grant, newUser, ok, query, refused } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';
import { until } from '../../support/concurrency.mjs';

onEachStore((store) => {
  const cluster = useCluster(store);

  test("a key is stored as its SHA-256, and has its maker's current grants", async () => {
    const me = await newUser(cluster.root);
    const key = await newKey(me);
    assert.match(key.key, /^osk_[\w-]{43}$/);
    const stored = await cluster.database.sql(`SELECT name, key FROM sys_api_key WHERE id = '${key.id}'`);
    assert.equal(stored, `API Key|${sha256(key.key)}`);
    await ok(key.get('/data/desk_ticket'), 403);
    await grant(cluster.root, me, 'desk_agent_access');
    await ok(key.get('/data/desk_ticket'));
    assert.equal((await ok(key.get('/auth/me/permissions'))).userId, me.id);
    assert.equal((await ok(key.get('/auth/me/localization'))).authenticated, true);
  });

  test('a bad name or expiry is refused', async () => {
    for (const body of [{ expires_at: 'soon' }, { expires_at: 1 }, { name: 'x'.repeat(256) }, { name: 'a\0b' }])
      await refused(cluster.root.post('/keys', body), 400, 'VALIDATION_ERROR');
  });

  test('what might be meant to narrow a key is refused by name, and makes none', async () => {
    const me = await newUser(cluster.root);
    for (const key of ['scopes', 'permissions', 'expiresAt', 'expires_in', 'user_id']) {
      const { text } = await refused(me.post('/keys', { name: 'Narrow', [key]: ['read'] }), 400, 'VALIDATION_ERROR');
      assert.match(text, new RegExp(`'${key}' is not known`));
    }
    await ok(me.post('/keys?scopes=read', {}), 400);
    assert.deepEqual(await query(me, 'sys_api_key'), []);
  });

  for (const [way, change] of Object.entries({
    'change-password': (me, rest) =>
      me.post('/auth/change-password', { currentPassword: password, newPassword: password, ...rest }),
    'set-user-password': (me, rest) =>
      asAdmin(cluster.root, 'set-user-password', {
        userId: me.id,
        newPassword: password,
        mustChangePassword: false,
        ...rest,
      }),
  })) {
    test(`${way} lists the keys that go on working, and can end them`, async () => {
      const me = await newUser(cluster.root);
      const [key, spent, foreign] = [
        await newKey(me, me.server, { name: 'Sync' }),
        await newKey(me),
        await newKey(cluster.root),
      ];
      await ok(me.patch(`/data/sys_api_key/${spent.id}`, { revoked: true }));
      const listed = async (rest) => {
        const body = await ok(change(me, rest));
        return (body.data ?? body).apiKeys.map(({ id, name, prefix, revoked }) => [id, name, prefix, revoked]);
      };
      const entry = [key.id, 'Sync', key.key.slice(0, 12)];
      await ok(change(me, { revokeApiKeys: 'yes' }), 400);
      assert.deepEqual([await listed({}), await reach(key)], [[[...entry, false]], 200]);

      assert.deepEqual(await listed({ revokeOtherSessions: true, revokeApiKeys: true }), [[...entry, true]]);
      assert.deepEqual(await reachAll(key, foreign), [401, 200]);
    });
  }

  test('a key outranks a session, and an invalid one does not fall back to it', async () => {
    const me = await newUser(cluster.root);
    await ok(cluster.root.get('/data/sys_permission_set', { 'x-api-key': (await newKey(me)).key }), 403);
    const byCookie = browser(me.server, await trySignIn(me.server, me.email));
    assert.equal(await reach(byCookie), 200);
    for (const key of ['osk_unknown', 'nonsense', me.token]) {
      assert.equal(await reach(me, { 'x-api-key': key }), 401, key);
      assert.equal(await reach(byCookie, { authorization: `ApiKey ${key}` }), 401, key);
    }
  });

  test("not even an admin's key is a session, or leads to another credential", async () => {
    const { root } = cluster;
    const key = await newKey(root);
    for (const [path, body] of [
      ['/keys', {}],
      ['/auth/change-password', { currentPassword: 'correct-horse-1', newPassword: password }],
      ['/auth/revoke-other-sessions', {}],
      ['/auth/admin/create-user', { email: newEmail(), password }],
      ['/auth/admin/set-user-password', { userId: root.id, newPassword: password }],
      ['/auth/organization/invite-member', { email: newEmail(), role: 'member' }],
      ['/auth/organization/accept-invitation', { invitationId: 'any' }],
      ['/auth/organization/set-active', { organizationId: null }],
    ])
      await refused(key.post(path, body), 403, 'PERMISSION_DENIED');
    assert.equal(await ok(key.get('/auth/get-session')), null);
    const check = createHash('sha256').update(`lockstep session ${key.key}`).digest('base64');
    const cookie = `better-auth.session_token=${encodeURIComponent(`${key.key}.${check}`)}`;
    assert.equal(await reach(root.server.anonymous, { cookie }), 401);
  });

  test('revoking is the only change to a key, and is final', async () => {
    const me = await newUser(cluster.root);
    const key = await newKey(me);
    const path = `/data/sys_api_key/${key.id}`;
    for (const body of [{ name: 'Other' }, { expires_at: null }, { user_id: cluster.root.id }])
      await refused(me.patch(path, body), 403, 'PERMISSION_DENIED');
    await ok(cluster.root.post('/data/sys_api_key', { name: 'Direct' }), 405);
    await ok(cluster.root.delete(path), 405);
    await ok(me.post('/data/sys_api_key/query', { where: { key: sha256(key.key) } }), 400);
    await ok(me.patch(path, { revoked: true }));
    for (const caller of [me, cluster.root]) await ok(caller.patch(path, { revoked: false }), 403);
    await ok(me.patch(path, { revoked: null }), 400);
    assert.equal(await reach(key), 401);
  });

  for (const [way, ban] of Object.entries({
    'the API': (userId) => ok(asAdmin(cluster.root, 'ban-user', { userId })),
    SQL: (userId) => cluster.database.sql(`UPDATE sys_user SET banned = true WHERE id = '${userId}'`),
  })) {
    test(`no key or session outlives a ban by ${way}`, async () => {
      const me = await newUser(cluster.root);
      const key = await newKey(me);
      const unban = () => ok(asAdmin(cluster.root, 'unban-user', { userId: me.id }));
      await unban();
      assert.deepEqual(await reachAll(me, key), [200, 200]);
      await ban(me.id);
      await unban();
      assert.deepEqual(await reachAll(me, key), [401, 401]);
    });
  }

  test('use is recorded once a minute, off the change log', async () => {
    const entries = await cluster.database.count('lockstep_log');
    const [key, witness] = [await newKey(cluster.root), await newKey(cluster.root)];
    const lastUse = async ({ id }) => (await query(cluster.root, 'sys_api_key', { where: { id } }))[0].last_used_at;
    assert.equal(await lastUse(key), null);
    await reach(key);
    await until(() => lastUse(key));
    const first = await lastUse(key);
    assert.ok(Math.abs(Date.parse(first) - Date.now()) < 30_000, first);
    for (const each of [key, witness]) await reach(each);
    await until(() => lastUse(witness));
    assert.equal(await lastUse(key), first);
    assert.equal(await cluster.database.count('lockstep_log'), entries);
  });
});
