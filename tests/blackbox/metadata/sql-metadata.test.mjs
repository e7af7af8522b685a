// Definitions and tables changed by hand, and changes that fail partway.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { create, definition, newObject, ok, query, refused, saveObject } from '../../support/api.mjs';
import { onEachStore, startCluster, useCluster } from '../../support/cluster.mjs';
import { until } from '../../support/concurrency.mjs';

const title = { title: 'text' };
const nineFields = Object.fromEntries([...'abcdefghi'].map((letter) => [`new_${letter}`, 'text']));
const fieldsOf = async (caller, name) => Object.keys((await ok(caller.get(`/meta/object/${name}`))).item.fields);

onEachStore((store) => {
  const cluster = useCluster(store, { replicas: 2 });
  const storeText = (name, text) =>
    cluster.database.sql(`UPDATE sys_metadata SET metadata = '${text}' WHERE type = 'object' AND name = '${name}'`);
  const redefine = (name, fields) => storeText(name, JSON.stringify(definition(name, fields)));

  /** An object with a record, which both replicas have served. */
  async function warmObject() {
    const name = await newObject(cluster.root, title);
    await create(cluster.peer, name, { title: 'kept' });
    return name;
  }

  test('an edit in sys_metadata binds the next write', async () => {
    const name = await warmObject();
    await redefine(name, { title: { type: 'text', maxLength: 4 } });
    await refused(cluster.peer.post(`/data/${name}`, { title: 'longer' }), 400, 'VALIDATION_FAILED');
    await redefine(name, title);
    await create(cluster.peer, name, { title: 'longer' });
  });

  test('a row deleted from sys_metadata takes its object away', async () => {
    const name = await warmObject();
    await cluster.database.sql(`DELETE FROM sys_metadata WHERE name = '${name}'`);
    await refused(cluster.peer.get(`/data/${name}`), 404, 'OBJECT_NOT_FOUND');
    await refused(cluster.root.get(`/meta/object/${name}`), 404, 'RESOURCE_NOT_FOUND');
  });

  const damages = {
    'gains a field but no column': (name) => redefine(name, { ...title, size: 'number' }),
    'gets a field of no known type': (name) => redefine(name, { title: 'nonsense' }),
    'stops being JSON': (name) => storeText(name, '{"name":'),
    'loses a column': (name) => cluster.database.sql(`ALTER TABLE ${name} DROP COLUMN owning_business_unit_id`),
  };
  for (const [what, damage] of Object.entries(damages)) {
    test(`an object that ${what} is refused, alone, until it is saved again`, async (t) => {
      const name = await warmObject();
      await damage(name);
      const { text } = await refused(cluster.peer.get(`/data/${name}`), 409, 'OBJECT_BROKEN');
      assert.match(text, new RegExp(name));
      await refused(cluster.root.post(`/data/${name}`, { title: 'x' }), 409, 'OBJECT_BROKEN');
      await ok(cluster.peer.get('/data/desk_company'));

      const { root: latecomer } = await startCluster(t, cluster.database);
      await refused(latecomer.get(`/data/${name}`), 409, 'OBJECT_BROKEN');

      await ok(saveObject(cluster.root, name, { ...title, size: 'number' }));
      for (const caller of [cluster.peer, latecomer]) {
        assert.deepEqual(await query(caller, name, { fields: ['title', 'size'] }), [{ title: 'kept', size: null }]);
      }
    });
  }

  test('a save whose DDL fails partway changes nothing, and works when tried again', async () => {
    const { root, peer, database } = cluster;
    const name = await warmObject();
    const twin = await create(root, name, { title: 'kept' });
    const state = async () => ({
      columns: await database.columnsOf(name),
      fields: await fieldsOf(peer, name),
      history: await database.count(`sys_metadata_history WHERE name = '${name}'`),
    });
    const save = () => saveObject(root, name, { ...nineFields, title: { type: 'text', unique: true } });
    const before = await state();

    const { status, text } = await save(); // The index comes after the columns, and cannot be built.
    assert.ok([409, 422].includes(status), `${status}: ${text}`);
    assert.deepEqual(await state(), before);

    await ok(root.delete(`/data/${name}/${twin.id}`));
    await ok(save());
    assert.equal((await create(peer, name, { new_i: 'x' })).new_i, 'x');
    await refused(peer.post(`/data/${name}`, { title: 'kept' }), 409, 'UNIQUE_VIOLATION');
  });
});

test('a replica killed in the middle of a save leaves all of it or none, and the save can be repeated', async (t) => {
  const { root, peer, servers, database } = await startCluster(t, 'postgres', { replicas: 2 });
  const name = await newObject(root, title);
  await database.sql(`
    CREATE FUNCTION dawdle() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.2); END';
    CREATE EVENT TRIGGER dawdle ON ddl_command_end WHEN TAG IN ('ALTER TABLE') EXECUTE FUNCTION dawdle()`);
  const sessions = 'pg_stat_activity WHERE datname = current_database()';

  const saving = assert.rejects(saveObject(root, name, { ...title, ...nineFields }));
  await until(() => database.count(`${sessions} AND wait_event = 'PgSleep'`));
  await servers[0].kill();
  await saving;
  await until(async () => (await database.count(`${sessions} AND backend_xid IS NOT NULL`)) === 0);

  assert.deepEqual(['id', ...(await fieldsOf(peer, name))].sort(), (await database.columnsOf(name)).sort());
  await database.sql('DROP EVENT TRIGGER dawdle');
  await ok(saveObject(peer, name, { ...title, ...nineFields }));
  assert.equal((await create(peer, name, { new_i: 'x' })).new_i, 'x');
});
