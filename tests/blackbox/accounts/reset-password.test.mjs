// `lockstep reset-password` lets whoever can open the database back in.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { newKey, password, reach, reachAll, trySignIn } from '../../support/accounts.mjs';
import { adminLogin, newUser, ok, signIn } from '../../support/api.mjs';
import { onEachStore, startCluster, useCluster } from '../../support/cluster.mjs';
import { runCommand, startAtTerminal } from '../../support/commands.mjs';
import { newDatabase } from '../../support/database.mjs';
import { startServer } from '../../support/server.mjs';

const reset = (database, email, options, ...flags) =>
  runCommand(['reset-password', email, '--database', database.url, ...flags], options);

onEachStore((store) => {
  const cluster = useCluster(store, { replicas: 2, artifact: null, 'max-account-failures': 2 });

  test('it ends the sessions and the lock-out on every replica, and leaves keys and other users alone', async () => {
    const { root, database, servers } = cluster;
    const user = await newUser(root);
    const key = await newKey(user);
    assert.deepEqual(await reachAll(user, user.on(servers[1])), [200, 200]);
    for (const status of [401, 401, 429]) await ok(trySignIn(servers[0], user.email, 'a-wrong-guess'), status);

    const { status, stdout, stderr } = await reset(database, user.email.toUpperCase(), { input: ' näw pass word\n' });
    assert.deepEqual([status, stderr, stdout.includes('pass word')], [0, '', false]);
    assert.deepEqual(await reachAll(user, user.on(servers[1]), key, root), [401, 401, 200, 200]);
    await ok(trySignIn(servers[1], user.email, password), 401);
    assert.equal(await reach(await signIn(servers[1], { email: user.email, password: ' näw pass word' })), 200);
  });

  test('it lists the keys that still work, and --revoke-keys ends them', async () => {
    const { root, database, servers } = cluster;
    const user = await newUser(root);
    const key = await newKey(user, servers[1], { name: 'Nightly sync' });
    const { stdout } = await reset(database, user.email, {}, '--generate');
    assert.match(stdout, new RegExp(`still work.*--revoke-keys.*\n.*${key.id}.*Nightly sync`));
    assert.equal(await reach(key), 200);
    const { apiKeys } = JSON.parse(
      (await reset(database, user.email, {}, '--generate', '--json', '--revoke-keys')).stdout,
    );
    assert.deepEqual([apiKeys.map(({ id, revoked }) => [id, revoked]), await reach(key)], [[[key.id, true]], 401]);
  });

  test('the password may be a variable, be made up, or be typed unseen', async () => {
    const { root, database, servers } = cluster;
    const { email } = await newUser(root);
    await reset(database, email, { env: { LOCKSTEP_NEW_PASSWORD: 'from-a-variable' } });
    await ok(trySignIn(servers[0], email, 'from-a-variable'));
    const generated = JSON.parse((await reset(database, email, {}, '--generate', '--json')).stdout);
    await ok(trySignIn(servers[0], email, generated.password));

    for (const [again, status, works] of [
      ['typed-otherwise', 1, generated.password],
      ['typed-unseen', 0, 'typed-unseen'],
    ]) {
      const terminal = startAtTerminal(['reset-password', email, '--database', database.url]);
      await terminal.printed(/New password: /);
      terminal.stdin.write('typed-unseen\n');
      await terminal.printed(/Again: /);
      terminal.stdin.write(`${again}\n`);
      assert.equal(await terminal.ended, status);
      assert.doesNotMatch(terminal.stdout, /typed-/);
      await ok(trySignIn(servers[0], email, works));
    }
  });

  test('a refusal says what to do, and changes nothing', async () => {
    const { root, database } = cluster;
    const cases = [
      ['nobody@example.com', 'long-enough', [], 1, /no user has .*The admins are: admin@example.com\n/],
      [root.email, 'short', [], 1, /at least 8 characters/],
      [root.email, 'with\0a-nul-in-it', [], 1, /without NUL/],
      [root.email, '', [], 1, /no password was given.*--generate/],
      [root.email, '', ['as-an-argument'], 2, /--help/],
    ];
    for (const [email, input, flags, expected, words] of cases) {
      const { status, stderr } = await reset(database, email, { input }, ...flags);
      assert.match(stderr, words);
      assert.deepEqual([status, stderr.includes('as-an-argument')], [expected, false]);
    }
    assert.equal(await reach(root), 200);

    const empty = await newDatabase(store);
    const { status, stderr } = await reset(empty, root.email, {}, '--generate');
    assert.match(stderr, /give the --database that the server has/);
    assert.equal(status, 1);
    if (store === 'sqlite') assert.ok(!fs.existsSync(empty.url.slice('file:'.length)));
  });

  test('a ban stays, and the SQL that is printed lifts it', async () => {
    const { root, database, servers } = cluster;
    const { id, email } = await newUser(root);
    await ok(root.post('/auth/admin/ban-user', { userId: id }));
    const { stdout } = await reset(database, email, { input: 'despite-the-ban' });
    await ok(trySignIn(servers[0], email, 'despite-the-ban'), 403);
    await database.sql(stdout.match(/is banned.*: (UPDATE .*)/)[1]);
    await ok(trySignIn(servers[0], email, 'despite-the-ban'));
  });

  test('it works while no server runs', async (t) => {
    const { database, servers } = await startCluster(t, store, { artifact: null });
    await servers[0].stop();
    const { stdout } = await reset(database, adminLogin.email, {}, '--generate');
    const server = await startServer(t, { database: database.url, artifact: null });
    const root = await signIn(server, { email: adminLogin.email, password: stdout.match(/^Password: (.*)/m)[1] });
    await ok(root.get('/auth/admin/list-users'));
  });
});
