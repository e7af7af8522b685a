// A permission set's item and its row agree whichever is edited by hand, so what /meta shows is what is enforced.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { asAdmin } from '../../support/accounts.mjs';
import { create, grant, idOf, newSet, newUser, ok, unique } from '../../support/api.mjs';
import { onEachStore, startCluster, useCluster } from '../../support/cluster.mjs';
import { newDatabase, postgresDatabase } from '../../support/database.mjs';
import { startServer } from '../../support/server.mjs';

const readsCompanies = { desk_company: { allowRead: true } };
const statusFor = async (user) => (await user.get('/data/desk_company')).status;

/** A user who reads companies through a set of their own. */
async function newHolder(root) {
  const user = await newUser(root);
  const set = await newSet(root, readsCompanies, { description: 'Kept' });
  await grant(root, user, set);
  assert.equal(await statusFor(user), 200);
  return {
    user,
    set,
    item: `/meta/permission/${set}`,
    row: `/data/sys_permission_set/${await idOf(root, 'sys_permission_set', set)}`,
  };
}

onEachStore((store) => {
  const cluster = useCluster(store);
  const sql = (text) => cluster.database.sql(text);

  test('a right that SQL takes out of the row stays out when the set is saved again', async () => {
    const { root } = cluster;
    for (const text of [`'{"desk_company": {"allowRead": false}}'`, "'{}'", "''", 'NULL']) {
      const { user, set, item, row } = await newHolder(root);
      await sql(`UPDATE sys_permission_set SET object_permissions = ${text} WHERE name = '${set}'`);
      await ok(root.patch(row, { label: 'By its row' }));
      const served = (await ok(root.get(item))).item;
      assert.deepEqual([served.objects.desk_company?.allowRead ?? false, served.description], [false, 'Kept'], text);
      await ok(root.put(item, { ...served, label: 'By its item' }));
      assert.equal(await statusFor(user), 403, text);
    }
  });

  test('every column reaches the item, also of a set that came with the app', async () => {
    const fields = { 'desk_company.name': { readable: false } };
    await sql(`UPDATE sys_permission_set SET label = '"It''s"', description = NULL, system_permissions = '["x"]',
      field_permissions = '${JSON.stringify(fields)}', tab_permissions = 'not JSON' WHERE name = 'desk_auditor_access'`);
    const { item } = await ok(cluster.root.get('/meta/permission/desk_auditor_access'));
    assert.deepEqual(
      [item.label, item.description, item.systemPermissions, item.fields, item.tabPermissions, item._diagnostics.valid],
      [`"It's"`, undefined, ['x'], fields, 'not JSON', false],
    );
  });

  test('a row that is inserted, renamed and deleted takes its item along', async () => {
    const { root } = cluster;
    const [user, first, second] = [await newUser(root), unique('set'), unique('set')];
    const objectsOf = async (name) => (await root.get(`/meta/permission/${name}`)).body.item?.objects;
    await sql(`INSERT INTO sys_permission_set (id, name, object_permissions)
      VALUES ('${first}', '${first}', '${JSON.stringify(readsCompanies)}')`);
    await grant(root, user, first);
    assert.deepEqual([await objectsOf(first), await statusFor(user)], [readsCompanies, 200]);
    await sql(`UPDATE sys_permission_set SET name = '${second}' WHERE id = '${first}'`);
    assert.deepEqual(
      [await objectsOf(first), await objectsOf(second), await statusFor(user)],
      [undefined, readsCompanies, 200],
    );
    await sql(`DELETE FROM sys_permission_set WHERE id = '${first}'`);
    assert.deepEqual([await objectsOf(second), await statusFor(user)], [undefined, 403]);
  });

  test('a write to the row through the API is in the history', async () => {
    const { root } = cluster;
    const { id, name } = await create(root, 'sys_permission_set', { name: unique('set'), label: 'One' });
    await ok(root.patch(`/data/sys_permission_set/${id}`, { label: 'Two' }));
    await ok(root.delete(`/data/sys_permission_set/${id}`));
    const { events } = await ok(root.get(`/meta/permission/${name}/history`));
    assert.deepEqual(
      events.map(({ op }) => op),
      ['create', 'update', 'delete'],
    );
  });

  if (store === 'sqlite') {
    test("OR REPLACE gives an item's id to another", async () => {
      const { user, set, row } = await newHolder(cluster.root);
      await sql(`INSERT OR REPLACE INTO sys_metadata (id, type, name, metadata)
        SELECT id, 'doc', 'usurper', '{}' FROM sys_metadata WHERE name = '${set}'`);
      assert.equal(await statusFor(user), 403);
      await ok(cluster.root.get(row), 404);
    });
  }

  for (const tables of ['sys_metadata', 'sys_permission_set', 'sys_metadata, sys_permission_set']) {
    if (store === 'sqlite' && tables.includes(',')) continue;
    test(`emptying ${tables} leaves neither the item nor its rights`, async (t) => {
      const { root, database } = await startCluster(t, store);
      const user = await newUser(root);
      const set = await newSet(root, {}, { systemPermissions: ['manage_users'] });
      await grant(root, user, set);
      const held = async () => (await ok(user.get('/auth/me/permissions'))).systemPermissions;
      assert.deepEqual(await held(), ['manage_users']);
      await database.sql(`${store === 'postgres' ? 'TRUNCATE' : 'DELETE FROM'} ${tables}`);
      await ok(user.get(`/meta/permission/${set}`), 404);
      assert.deepEqual([await held(), await database.count('sys_permission_set')], [[], 0]);
    });
  }

  test('a boot makes the item of a row that was edited without the triggers agree with it', async (t) => {
    const { root, database } = await startCluster(t, store);
    const { set, item } = await newHolder(root);
    await database.sql(
      store === 'postgres'
        ? 'DROP TRIGGER lockstep_follow_set ON sys_permission_set'
        : 'DROP TRIGGER lockstep_sys_permission_set_follow_update',
    );
    await database.sql(`UPDATE sys_permission_set SET object_permissions = '{}' WHERE name = '${set}'`);
    await startServer(t, { database: database.url });
    assert.deepEqual((await ok(root.get(item))).item.objects, {});
  });

  test('a boot enforces items that were edited and deleted without the triggers', async (t) => {
    const { root, database } = await startCluster(t, store);
    const [edited, deleted] = [await newHolder(root), await newHolder(root)];
    await database.sql(
      store === 'postgres'
        ? 'ALTER TABLE sys_metadata DISABLE TRIGGER USER'
        : ['new', 'old', 'delete'].map((event) => `DROP TRIGGER lockstep_sys_metadata_project_${event}`).join(';'),
    );
    await database.sql(`UPDATE sys_metadata SET metadata = replace(metadata, 'true', 'false') WHERE name = '${edited.set}';
      DELETE FROM sys_metadata WHERE name = '${deleted.set}'`);
    await startServer(t, { database: database.url });
    assert.deepEqual([await statusFor(edited.user), await statusFor(deleted.user)], [403, 403]);
  });
});

test('a boot repairs the triggers of a schema that was renamed, and until then they touch no other', async (t) => {
  const whole = await newDatabase('postgres');
  const inSchema = (name) =>
    postgresDatabase(`${whole.url}${whole.url.includes('?') ? '&' : '?'}options=-csearch_path%3D${name}`);
  await whole.sql('CREATE SCHEMA one');
  const first = await startCluster(t, inSchema('one'));
  const holder = await newHolder(first.root);
  await first.servers[0].stop();
  await whole.sql('ALTER SCHEMA one RENAME TO two; CREATE SCHEMA one');
  await startCluster(t, inSchema('one'));
  const revoke = `DELETE FROM two.sys_user_permission_set WHERE user_id = '${holder.user.id}'`;
  await assert.rejects(whole.sql(revoke), /has been renamed/);

  const { root, servers } = await startCluster(t, inSchema('two'));
  const user = holder.user.on(servers[0]);
  assert.equal(await statusFor(user), 200);
  await whole.sql(revoke);
  assert.equal(await statusFor(user), 403);
  await ok(asAdmin(root, 'ban-user', { userId: user.id }));
  assert.equal(await statusFor(user), 401);
  await ok(root.post('/auth/sign-out', {}));

  const { child } = await startServer(t, { database: inSchema('two').url });
  assert.doesNotMatch(child.stderr, /trigger/);
});
