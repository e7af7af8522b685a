// Failed attempts, counted across two replicas. The tests stand in for a proxy, so each has addresses of its own.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { asAdmin, newEmail, password, sqlTime, trySignIn, trySignUp } from '../../support/accounts.mjs';
import { newUser, ok, refused, tally } from '../../support/api.mjs';
import { onEachStore, startCluster, useCluster } from '../../support/cluster.mjs';
import { atOnce, until } from '../../support/concurrency.mjs';

const from = (address) => ({ 'x-forwarded-for': address });
let addresses = 0;
const fromAnywhere = () => from(`2001:db8:ffff:${++addresses}::1`);

onEachStore((store) => {
  const limits = { 'max-account-failures': 3, 'max-address-failures': 5, 'failure-window': 600 };
  const cluster = useCluster(store, { replicas: 2, 'trusted-proxies': '127.0.0.1', ...limits });

  let turn = 0;
  const attempt = (email, guess, headers = fromAnywhere()) =>
    trySignIn(cluster.servers[++turn % 2], email, guess, headers);
  const lapse = () => cluster.database.sql(`UPDATE lockstep_throttle SET lapses_at = ${sqlTime(-1000)}`);

  test('guesses sent at once get no more verdicts than the limit, whether or not the account exists', async () => {
    for (const email of [(await newUser(cluster.root)).email, newEmail()]) {
      assert.deepEqual(tally(await atOnce(12, () => attempt(email, 'wrong'))), { 401: 3, 429: 9 });
      const { headers } = await refused(attempt(email.toUpperCase(), password), 429, 'RATE_LIMIT_EXCEEDED');
      assert.equal(headers.get('content-type'), 'application/json');
      assert.equal(headers.get('x-retry-after'), headers.get('retry-after'));
      assert.ok(headers.get('retry-after') > 500 && headers.get('retry-after') <= 601);
    }
  });

  test("successes are not throttled, and clear the account's failures", async () => {
    const { email } = await newUser(cluster.root);
    assert.deepEqual(tally(await atOnce(12, () => attempt(email, password, from('192.0.2.1')))), { 200: 12 });
    for (const guess of ['a', 'b', password, 'c', 'd', password])
      await ok(attempt(email, guess), guess === password ? 200 : 401);
  });

  for (const [client, same, other] of [
    ['an IPv4 address', (n) => (n % 2 ? '192.0.2.2' : '::ffff:192.0.2.2'), '192.0.2.3'],
    ['an IPv6 /64', (n) => `2001:db8:0:1::${n}`, '2001:db8:0:2::1'],
  ]) {
    test(`${client} is throttled over all accounts and sign-ups, and a success does not clear it`, async () => {
      const { email } = await newUser(cluster.root);
      for (const n of [1, 2, 3, 4]) await ok(attempt(newEmail(), 'wrong', from(same(n))), 401);
      await ok(attempt(email, password, from(same(5))));
      await ok(trySignUp(cluster.servers[0], newEmail(), from(same(6))), 403);
      await ok(attempt(email, password, from(same(7))), 429);
      await ok(trySignUp(cluster.servers[1], newEmail(), from(same(8))), 429);
      await ok(attempt(email, password, from(other)));
    });
  }

  test('password changes share the count, which time or an admin clears', async () => {
    const me = await newUser(cluster.root);
    const change = (currentPassword) =>
      me.post('/auth/change-password', { currentPassword, newPassword: password }, fromAnywhere());
    const reset = () => ok(asAdmin(cluster.root, 'set-user-password', { userId: me.id, newPassword: password }));
    for (const clear of [lapse, reset]) {
      assert.deepEqual(tally(await atOnce(5, () => change('wrong'))), { 400: 3, 429: 2 });
      await ok(change(password), 429);
      await ok(attempt(me.email, password), 429);
      await clear();
      await ok(attempt(me.email, password));
    }
  });

  test('lapsed counts are pruned and the others stay, and none is on the change log', async () => {
    const entries = await cluster.database.count('lockstep_log');
    await atOnce(10, () => ok(attempt(newEmail(), 'wrong'), 401));
    await lapse();
    for (let n = 0; n < 3; n++) await ok(attempt(newEmail(), 'wrong'), 401);
    await ok(cluster.root.post('/tasks/prune/retry', {}));
    await until(async () => (await cluster.database.count('lockstep_throttle')) === 6);
    assert.equal(await cluster.database.count('lockstep_log'), entries);
  });

  test('past the queue for hashing, a sign-in gets 503 and is not counted', async (t) => {
    const { root } = await startCluster(t, store, { 'max-password-queue': 1, ...limits });
    const { email } = await newUser(root);
    const responses = await atOnce(40, () => trySignIn(root.server, email));
    assert.deepEqual(Object.keys(tally(responses)), ['200', '503']);
    assert.equal(responses.find(({ status }) => status === 503).headers.get('retry-after'), '1');
    await ok(trySignIn(root.server, email));
  });
});
