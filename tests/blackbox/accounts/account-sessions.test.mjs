// A user's own sessions, their extension, and what a platform admin does to accounts.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { asAdmin, bearer, browser, newKey, newMember, newPlatformAdmin, password } from '../../support/accounts.mjs';
import { reach, reachAll, roundsOfRead, sha256, sqlTime, trySignIn } from '../../support/accounts.mjs';
import { newUser, ok, query, refused, signIn, tally } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';
import { until } from '../../support/concurrency.mjs';

const day = 86_400_000;

onEachStore((store) => {
  const cluster = useCluster(store);
  const again = (user) => signIn(user.server, { email: user.email, password });

  test('a listed token is a handle that cannot sign in, and revoking takes any form', async () => {
    const me = await newUser(cluster.root);
    const forms = {
      handle: (listed) => listed.token,
      bare: (_, response) => response.body.token,
      signed: (_, response) => response.headers.get('set-auth-token'),
    };
    for (const [form, pick] of Object.entries(forms)) {
      const response = await trySignIn(me.server, me.email);
      const { token } = response.body;
      const [, listed] = await ok(me.get('/auth/list-sessions'));
      const strangers = [listed.token, sha256(token)].map((text) => bearer(me.server, text));
      assert.deepEqual(await reachAll(bearer(me.server, token), ...strangers), [200, 401, 401]);
      const body = { token: pick(listed, response) };
      await refused(cluster.root.post('/auth/revoke-session', body), 404, 'RESOURCE_NOT_FOUND');
      await ok(me.post('/auth/revoke-session', body));
      assert.deepEqual(await reachAll(bearer(me.server, token), me), [401, 200], form);
    }
  });

  const change = { currentPassword: password, newPassword: 'correct-horse-3' };
  for (const [route, body, expected] of [
    ['revoke-other-sessions', {}, [200, 401, 200]],
    ['revoke-sessions', {}, [401, 401, 200]],
    ['change-password', change, [200, 200, 200]],
    ['change-password', { ...change, revokeOtherSessions: true }, [401, 401, 200]],
  ]) {
    test(`${route} leaves this session, another and a key at ${expected}`, async () => {
      const me = await newUser(cluster.root);
      const callers = [me, await again(me), await newKey(me)];
      await ok(me.post(`/auth/${route}`, body));
      assert.deepEqual(await reachAll(...callers, cluster.root), [...expected, 200]);
    });
  }

  test('update-user changes the name and the image, and nothing else', async () => {
    const me = await newUser(cluster.root);
    const profile = { name: 'Ann', image: 'https://example.com/ann.png' };
    assert.deepEqual(await ok(me.post('/auth/update-user', { ...profile, banned: true })), { status: true });
    for (const body of [{}, { name: '' }, { name: 'a\0b' }, { name: 'Bob', email: 'bob@example.com' }])
      await ok(me.post('/auth/update-user', body), 400);
    const { name, image, banned } = (await ok(me.get('/auth/get-session'))).user;
    assert.deepEqual({ name, image, banned }, { ...profile, banned: false });
  });

  /** Makes the user's sessions look `age` old, with `left` to go. */
  const backdate = (user, age, left) =>
    cluster.database.sql(`UPDATE sys_session SET updated_at = ${sqlTime(-age)}, expires_at = ${sqlTime(left)}
      WHERE user_id = '${user.id}'`);
  const daysLeft = async (user) => {
    const [session] = await query(cluster.root, 'sys_session', { where: { user_id: user.id } });
    return Math.round((Date.parse(session.expires_at) - Date.now()) / day);
  };

  test('a session is extended when used after a day, off the log and behind the request', async () => {
    const [young, cut, endless] = await Promise.all([1, 2, 3].map(() => newUser(cluster.root)));
    const old = await newMember(cluster.root, 'admin');
    await backdate(young, 0.9 * day, 6.1 * day);
    await backdate(cut, 2 * day, 2 * day);
    await backdate(endless, 2 * day, 30 * day);
    await backdate(old, 2 * day, 5 * day);
    const entries = await cluster.database.count('lockstep_log');
    assert.deepEqual(await reachAll(young, cut, endless), [200, 200, 200]);
    assert.equal(await roundsOfRead(old), 2, 'one more than a warm read, to load the session');
    await until(async () => (await daysLeft(old)) === 7); // Stamps are written in order.
    assert.deepEqual(await Promise.all([young, cut, endless].map(daysLeft)), [6, 2, 30]);
    assert.equal(await roundsOfRead(old), 1);
    assert.equal(await cluster.database.count('lockstep_log'), entries);
  });

  for (const [change, sql, left] of [
    ['shortened', `UPDATE sys_session SET expires_at = ${sqlTime(day)}`, [1]],
    ['revoked', 'DELETE FROM sys_session', []],
  ]) {
    test(`a session that is ${change} while it is being extended stays so`, async (t) => {
      const [user, witness] = [await newUser(cluster.root), await newUser(cluster.root)];
      for (const each of [user, witness]) await backdate(each, 2 * day, 5 * day);
      const operator = cluster.database.connect(t);
      await operator(`BEGIN; ${sql} WHERE user_id = '${user.id}'`);
      assert.equal(await reach(user), 200);
      await operator('COMMIT');
      await until(async () => (await reach(witness)) === 200 && (await daysLeft(witness)) === 7);
      const sessions = await query(cluster.root, 'sys_session', { where: { user_id: user.id } });
      assert.deepEqual(await Promise.all(sessions.map(() => daysLeft(user))), left);
    });
  }

  test('the cookie of an extended session is renewed, unless it was to end with the browser', async () => {
    for (const rememberMe of [true, false]) {
      const user = await newUser(cluster.root);
      const response = await user.server.anonymous.post('/auth/sign-in/email', {
        email: user.email,
        password,
        rememberMe,
      });
      assert.equal(/Max-Age=604800/.test(response.headers.get('set-cookie')), rememberMe);
      await backdate(user, 2 * day, 5 * day);
      const renewed = (await browser(user.server, response).get('/auth/get-session')).headers.get('set-cookie');
      assert.equal(renewed, rememberMe ? response.headers.get('set-cookie') : null);
    }
  });

  test('an admin is held to the length rule for passwords', async () => {
    const { id: userId } = await newUser(cluster.root);
    for (const [text, code] of [
      ['x', 'PASSWORD_TOO_SHORT'],
      ['x'.repeat(129), 'PASSWORD_TOO_LONG'],
    ]) {
      await refused(asAdmin(cluster.root, 'create-user', { email: 'short@example.com', password: text }), 400, code);
      await refused(asAdmin(cluster.root, 'set-user-password', { userId, newPassword: text }), 400, code);
    }
  });

  test('an address is the same in any case, beyond ASCII too', async () => {
    const create = (email) => asAdmin(cluster.root, 'create-user', { email, password });
    await ok(create('Åsa@example.com'));
    await refused(create('åsa@example.com'), 400, 'USER_ALREADY_EXISTS_USE_ANOTHER_EMAIL');
    await ok(trySignIn(cluster.root.server, 'ÅSA@example.com'));
  });

  test('set-user-password ends the sessions, and by default asks for a change', async () => {
    const user = await newUser(cluster.root);
    const { data } = await ok(asAdmin(cluster.root, 'set-user-password', { userId: user.id, generatePassword: true }));
    assert.equal(await reach(user), 401);
    await ok(trySignIn(user.server, user.email), 401);
    const gated = await signIn(user.server, { email: user.email, password: data.temporaryPassword });
    await refused(gated.post('/keys', {}), 403, 'PASSWORD_EXPIRED');
    await refused(gated.get('/auth/organization/list-invitations'), 403, 'PASSWORD_EXPIRED');
    const body = { userId: user.id, newPassword: password, mustChangePassword: false };
    await ok(asAdmin(cluster.root, 'set-user-password', body));
    assert.equal(await reach(await again(user)), 200);
  });

  test("a platform admin lists users, and lists and revokes a user's sessions", async () => {
    const user = await newUser(cluster.root);
    const list = async (search) => (await ok(cluster.root.get(`/auth/admin/list-users?${search}`))).data;
    const idsOf = async (search) => (await list(search)).users.map(({ id }) => id);
    const { total } = await list('');
    assert.equal(total, await cluster.database.count('sys_user'));
    assert.deepEqual(await idsOf('limit=1'), [cluster.root.id]);
    assert.deepEqual(await idsOf(`offset=${total - 1}`), [user.id]);
    assert.deepEqual(await idsOf(`searchValue=${user.email.toUpperCase()}`), [user.id]);
    assert.deepEqual(await idsOf('searchField=name&searchValue=dmi'), [cluster.root.id]);
    assert.deepEqual(await idsOf('searchValue=%25'), []);

    const { data } = await ok(asAdmin(cluster.root, 'list-user-sessions', { userId: user.id }));
    assert.deepEqual(data.sessions, await ok(user.get('/auth/list-sessions')));
    assert.equal(data.sessions.length, 1);
    await ok(asAdmin(cluster.root, 'revoke-user-sessions', { userId: user.id }));
    assert.equal(await reach(user), 401);
  });

  test('the admin routes refuse an unknown user, and an owner who is no platform admin', async () => {
    const owner = await newMember(cluster.root, 'owner');
    for (const route of ['ban-user', 'unban-user', 'set-user-password', 'list-user-sessions', 'revoke-user-sessions']) {
      const send = (caller, userId) => asAdmin(caller, route, { userId, newPassword: password });
      await refused(send(cluster.root, 'nobody'), 404, 'RESOURCE_NOT_FOUND');
      await refused(send(cluster.root, 'a\0b'), 400, 'INVALID_REQUEST');
      await refused(send(owner, cluster.root.id), 403, 'PERMISSION_DENIED');
    }
  });

  test('of two platform admins who ban each other at once, one is left', async () => {
    const pair = [await newPlatformAdmin(cluster), await newPlatformAdmin(cluster)];
    await reachAll(...pair);
    const bans = pair.map((admin, index) => asAdmin(admin, 'ban-user', { userId: pair[1 - index].id }));
    assert.deepEqual(tally(await Promise.all(bans)), { 200: 1, 401: 1 });
  });
});
