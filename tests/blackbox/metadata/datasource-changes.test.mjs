// What a datasource's settings do, and what happens when it moves or fails in the middle of a change.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { allow, crud, share } from '../../support/access.mjs';
import { create, newObject, newUser, ok, query, saveObject, unique } from '../../support/api.mjs';
import { onEachStore } from '../../support/cluster.mjs';
import { atOnce, until } from '../../support/concurrency.mjs';
import { newPlace, newSource, refusedFor, saveSource, useSourceCluster } from '../../support/datasources.mjs';
import { lookup, summary } from '../../support/records.mjs';

const memory = { driver: 'sqlite', config: { filename: ':memory:' } };
const server = { driver: 'postgres', config: { host: '127.0.0.1', port: 1, database: 'none' } };
const refusals = [
  [{ driver: 'sqlite' }, /filename/],
  [{ ...memory, pool: { max: 5 } }, /pool/],
  [{ ...server, pool: { min: 11 } }, /pool\.min/],
  [{ ...server, pool: { connectionTimeoutMillis: 60_000 } }, /connectionTimeoutMillis/],
  [{ ...server, autoConnect: true }, /autoConnect/],
  [{ ...memory, external: { validation: { checkOnBoot: true } } }, /validation\.checkOnBoot/],
  [{ ...memory, external: { validation: { checkOnBoot: false, onMismatch: 'warn' } } }, /validation\.onMismatch/],
  [{ ...memory, external: { validation: { checkOnBoot: false, checkIntervalMs: 9 } } }, /checkIntervalMs/],
];

onEachStore((store) => {
  const cluster = useSourceCluster(store);

  test('a setting that would not be honoured is refused by name', async () => {
    for (const [keys, pattern] of refusals) {
      const call = cluster.root.post('/datasources', { name: unique('ds'), ...keys });
      await refusedFor(call, 400, 'DATASOURCE_ADMIN_ERROR', pattern);
    }
  });

  test('a pool keeps `min` connections, and closes others that are idle', async () => {
    const { root } = cluster;
    const { database, way } = await newPlace(cluster, 'postgres');
    const config = { ...way.config, applicationName: unique('pool') };
    const datasource = await saveSource(root, { ...way, config, pool: { min: 3, idleTimeoutMillis: 100 } });
    const open = () => database.count(`pg_stat_activity WHERE application_name = '${config.applicationName}'`);
    await until(async () => (await open()) === 3);

    await ok(root.patch(`/datasources/${datasource}`, { pool: { idleTimeoutMillis: 100 } }));
    const name = await newObject(root, { name: 'text' }, { datasource });
    await atOnce(8, () => create(root, name, {}));
    await until(async () => (await open()) === 0);
    assert.equal((await query(root, name)).length, 8);
  });

  test('a share stays with the table that it was made in', async () => {
    const { root, peer } = cluster;
    const [first, second] = [await newPlace(cluster, store), await newPlace(cluster, store)];
    for (const { database } of [first, second]) {
      for (const table of ['one', 'two'])
        await database.sql(`CREATE TABLE ${table} (id text, owner_id text); INSERT INTO ${table} VALUES ('1', 'x')`);
    }
    const [datasource, other] = [await saveSource(root, first.way), await saveSource(root, second.way)];
    const name = unique('t');
    const bind = (source, remoteName) =>
      ok(
        saveObject(
          root,
          name,
          { owner_id: 'text' },
          { sharingModel: 'private', datasource: source, external: { remoteName } },
        ),
      );
    await bind(datasource, 'one');
    const user = await newUser(root);
    await allow(root, user, { [name]: crud });
    await ok(share(root, name, '1', user));

    const point = (keys) => ok(peer.patch(`/datasources/${datasource}`, keys));
    const steps = [
      [() => point({ label: 'Renamed' }), 200],
      [() => point(second.way), 404],
      [() => point(first.way), 200],
      [() => bind(datasource, 'two'), 404],
      [() => bind(other, 'one'), 404],
      [() => bind(datasource, 'one'), 200],
      [() => ok(root.delete(`/meta/object/${name}`)).then(() => bind(other, 'one')), 404],
    ];
    for (const [step, status] of steps) {
      await step();
      assert.equal((await user.get(`/data/${name}/1`)).status, status, String(step));
    }
  });

  test('a change that its datasource does not commit says so, and a second try finishes it', async () => {
    const { root } = cluster;
    const { datasource, database } = await newSource(cluster, 'postgres');
    const parent = await newObject(root, { name: 'text' }, { datasource });
    const child = await newObject(root, { parent: lookup(parent) }, { datasource });
    await create(root, child, { parent: (await create(root, parent, {})).id });
    await database.sql(`CREATE FUNCTION veto() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''no''; END';
      CREATE TABLE armed (id integer); CREATE TABLE tripwire (id integer);
      CREATE CONSTRAINT TRIGGER veto AFTER INSERT ON tripwire INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION veto();
      CREATE FUNCTION trip() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN INSERT INTO tripwire SELECT * FROM armed; RETURN NULL; END';
      CREATE TRIGGER trip AFTER UPDATE ON ${parent} EXECUTE FUNCTION trip();
      CREATE TRIGGER trip AFTER DELETE ON lockstep_storage EXECUTE FUNCTION trip()`);
    async function failsOnce(change) {
      await database.sql('INSERT INTO armed VALUES (1)');
      await refusedFor(change(), 503, 'DATASOURCE_CHANGE_UNFINISHED', datasource);
      await database.sql('DELETE FROM armed');
    }
    const count = (rest) => () =>
      saveObject(root, parent, { name: 'text', lines: summary(child, 'count', 'id', rest) }, { datasource });

    await failsOnce(count());
    assert.equal((await query(root, parent))[0].lines, 1); // Adding the missing column fills it in.
    const countNone = count({ filter: { id: 'none' } });
    await failsOnce(countNone);
    await ok(countNone());
    assert.equal((await query(root, parent))[0].lines, 0);

    const drop = () => root.delete(`/meta/object/${child}?dropStorage=true&force=true`);
    await failsOnce(drop);
    await ok(drop());
    assert.equal(await database.count(`pg_tables WHERE tablename = '${child}'`), 0);
  });

  test('an external time is filtered and grouped as it is served', async () => {
    const { root } = cluster;
    const { datasource, database } = await newSource(cluster, 'postgres', { schemaMode: 'external' });
    await database.sql(`CREATE TABLE log (id text, at timestamptz, clock time);
      INSERT INTO log SELECT id, ('2024-01-01 ' || t || 'Z')::timestamptz, t::time
      FROM (VALUES ('a', '10:00:00.123456'), ('b', '10:00:00.123999'), ('c', '10:00:00.124')) AS v (id, t)`);
    const binding = { datasource, external: { remoteName: 'log' } };
    const name = await newObject(root, { at: 'datetime', clock: 'time' }, binding);
    const { record } = await ok(root.get(`/data/${name}/a`));
    assert.equal(record.at, '2024-01-01T10:00:00.123Z');
    for (const field of ['at', 'clock']) {
      const expected = { $eq: 'ab', $ne: 'c', $gt: 'c', $gte: 'abc', $lt: '', $lte: 'ab', $in: 'ab' };
      for (const [operator, ids] of Object.entries(expected)) {
        const where = { [field]: { [operator]: operator === '$in' ? [record[field]] : record[field] } };
        const found = (await query(root, name, { where })).map(({ id }) => id);
        assert.equal(found.sort().join(''), ids, `${field} ${operator}`);
      }
      const aggregations = [{ function: 'count_distinct', field, alias: 'n' }];
      assert.deepEqual(await query(root, name, { aggregations }), [{ n: 2 }]);
    }
  });
});
