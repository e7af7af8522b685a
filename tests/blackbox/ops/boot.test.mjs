// What a server does as it starts: settings, the artifact, the first admin, repairs.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { create, grant, idOf, newObject, newUser, ok, query, signIn, tally } from '../../support/api.mjs';
import { onEachStore, startCluster } from '../../support/cluster.mjs';
import { atOnce } from '../../support/concurrency.mjs';
import { newDatabase } from '../../support/database.mjs';
import { freePort } from '../../support/processes.mjs';
import { editedHelpdesk, helpdesk, helpdeskWithConnector, startServer } from '../../support/server.mjs';

const noAdmin = { LOCKSTEP_ADMIN_EMAIL: null, LOCKSTEP_ADMIN_PASSWORD: null };

test('the helpdesk boots with no warning', async (t) => {
  const { child, stop } = await startServer(t, {});
  await stop();
  assert.match(child.stderr, /installed com\.example\.helpdesk/);
  assert.doesNotMatch(child.stderr, /warn/i);
});

test('an app with a connector starts when told to do without connectors', async (t) => {
  const { root } = await startCluster(t, 'sqlite', { artifact: helpdeskWithConnector(), without: 'jobs,connectors' });
  assert.equal((await query(root, 'desk_company')).length, 3);
});

test('variables stand in for flags, and a flag outranks its variable', async (t) => {
  const database = await newDatabase('sqlite');
  const port = await freePort();
  const env = {
    LOCKSTEP_PORT: port,
    LOCKSTEP_DATABASE: database.url,
    LOCKSTEP_ARTIFACT: helpdesk,
    LOCKSTEP_MAX_BODY: 500,
  };
  const server = await startServer(t, { port: null, artifact: null, env });
  assert.equal(server.url, `http://127.0.0.1:${port}`);
  assert.equal(await database.count('desk_company'), 3);
  await ok(server.anonymous.post('/auth/sign-in/email', { email: 'x'.repeat(600) }), 413);

  assert.notEqual((await startServer(t, { port: 0, env })).port, port);
});

onEachStore((store) => {
  test('without an admin, a link makes the first one, once', async (t) => {
    const database = await newDatabase(store);
    const server = await startServer(t, { database: database.url, env: noAdmin });
    const [link, token] = await server.child.printed(/http:\S+\/_setup\?token=([\w-]+)(?=\s)/);
    const login = (index) => ({ email: `owner${index}@example.com`, password: 'correct-horse-3' });
    const submit = (fields) =>
      fetch(`${server.url}/_setup`, {
        method: 'POST',
        body: new URLSearchParams({ name: 'Owner', ...fields }),
        redirect: 'manual',
      });
    const isRefusal = ({ status }) => status >= 400 && status < 500;

    assert.match(await (await fetch(link)).text(), /<form[^]*name="?password/);
    assert.ok(isRefusal(await submit({ token: 'wrong', ...login(0) })));
    assert.ok(isRefusal(await submit({ token, ...login(0), password: 'short' })));
    await ok(server.anonymous.post('/auth/sign-up/email', { name: 'Stranger', ...login(0) }), 403);
    assert.equal(await database.count('sys_user'), 0);

    const responses = await atOnce(3, (index) => submit({ token, ...login(index) }));
    assert.equal(responses.filter(isRefusal).length, 2, JSON.stringify(tally(responses)));
    assert.equal(await database.count('sys_user'), 1);
    const owner = await signIn(server, login(responses.findIndex((response) => !isRefusal(response))));
    await newObject(owner, { title: 'text' });

    const next = await startServer(t, { database: database.url, env: noAdmin });
    await next.stop();
    assert.doesNotMatch(next.child.stdout, /_setup/);
  });

  for (const ending of ['stop', 'kill']) {
    test(`after a ${ending}, a restart keeps data and sessions, and does not replay seeds`, async (t) => {
      const { root, servers, database } = await startCluster(t, store);
      const name = await newObject(root, { title: 'text' });
      await ok(root.patch(`/data/desk_company/${await idOf(root, 'desk_company', 'Tiny Widgets')}`, { tier: 'team' }));
      await ok(root.delete(`/data/desk_ticket/${(await query(root, 'desk_ticket'))[0].id}`));
      await create(root, name, { title: 'kept' });
      const contents = (caller) =>
        Promise.all([name, 'desk_company', 'desk_ticket'].map((object) => query(caller, object, { limit: 10 })));
      const before = await contents(root);

      await servers[0][ending]();
      const again = root.on(await startServer(t, { database: database.url }));
      assert.deepEqual(await contents(again), before);
      assert.equal((await create(again, 'desk_ticket', { subject: 'Next' })).number, 'T-00004');
    });
  }

  test('a replica booted with a changed artifact installs it for the others too', async (t) => {
    const { root, database } = await startCluster(t, store);
    await ok(root.post('/data/desk_company', { name: 'Early', motto: 'x' }), 400);
    const artifact = editedHelpdesk(({ objects }) => {
      objects.find(({ name }) => name === 'desk_company').fields.motto = { type: 'text', label: 'Motto' };
    });
    await startServer(t, { database: database.url, artifact });
    assert.equal((await create(root, 'desk_company', { name: 'Late', motto: 'x' })).motto, 'x');
  });

  test('a trigger that was switched off is put back, and what it missed bites', async (t) => {
    const { root, database } = await startCluster(t, store);
    const user = await newUser(root);
    const revoke = (id) => database.sql(`DELETE FROM sys_user_permission_set WHERE id = '${id}'`);
    const grantAndUse = async () => {
      const id = await grant(root, user, 'desk_auditor_access');
      await ok(user.get('/data/desk_company'));
      return id;
    };
    const id = await grantAndUse();
    await database.sql(
      store === 'postgres'
        ? 'ALTER TABLE sys_user_permission_set DISABLE TRIGGER lockstep_log'
        : 'DROP TRIGGER lockstep_sys_user_permission_set_delete',
    );
    await revoke(id);

    const { child } = await startServer(t, { database: database.url });
    await child.printed(/warn.*trigger/i, 'stderr');
    await ok(user.get('/data/desk_company'), 403);
    await revoke(await grantAndUse());
    await ok(user.get('/data/desk_company'), 403);
  });
});
