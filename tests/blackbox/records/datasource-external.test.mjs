// Tables that someone else keeps.
import assert from 'node:assert/strict';
import { before, describe, test } from 'node:test';

import { allow, crud, policy, share } from '../../support/access.mjs';
import { create, newObject, newUser, ok, query, refused, saveObject, unique } from '../../support/api.mjs';
import { onEachStore } from '../../support/cluster.mjs';
import { until } from '../../support/concurrency.mjs';
import { stores } from '../../support/database.mjs';
import { newPlace, refusedFor, saveSource, useSourceCluster } from '../../support/datasources.mjs';
import { namesIn } from '../../support/logic.mjs';
import { importFile, lookup } from '../../support/records.mjs';

const tables = {
  postgres: `CREATE SCHEMA erp;
    CREATE TABLE erp."Old Clients" (no serial PRIMARY KEY, "Full ""Name""" varchar(20) NOT NULL, debt real, vip boolean,
      since timestamptz, tags text[], region text DEFAULT 'north', rep text);
    INSERT INTO erp."Old Clients" VALUES (11, 'Acme', 1.5, true, '2020-01-02 03:04:05Z', '{a,b}', 'north', NULL),
      (12, 'Bolt', 2, false, NULL, NULL, 'south', NULL)`,
  sqlite: `CREATE TABLE "Old Clients" (no INTEGER PRIMARY KEY, "Full ""Name""" TEXT NOT NULL, debt REAL, vip INTEGER,
      since TEXT, tags TEXT, region TEXT DEFAULT 'north', rep TEXT);
    INSERT INTO "Old Clients" VALUES (11, 'Acme', 1.5, 1, '2020-01-02 03:04:05', '["a","b"]', 'north', NULL),
      (12, 'Bolt', 2, 0, NULL, NULL, 'south', NULL)`,
};

const catalogs = {
  postgres: `SELECT relname FROM pg_class WHERE relname LIKE 'lockstep%' UNION ALL
             SELECT proname FROM pg_proc WHERE proname LIKE 'lockstep%'`,
  sqlite: `SELECT name FROM sqlite_schema WHERE name LIKE 'lockstep%' UNION ALL
           SELECT journal_mode FROM pragma_journal_mode WHERE journal_mode <> 'delete'`,
};

const fields = { name: 'text', debt: 'number', vip: 'boolean', since: 'datetime', tags: 'tags', region: 'text' };

onEachStore((store) => {
  const cluster = useSourceCluster(store);

  for (const other of stores) {
    describe(`with a ${other} datasource`, () => {
      let root, peer, datasource, database;
      before(async () => {
        await until(() => cluster.root);
        ({ root, peer } = cluster);
        const place = await newPlace(cluster, other);
        await (database = place.database).sql(tables[other]);
        datasource = await saveSource(root, { ...place.way, schemaMode: 'external' });
      });
      const table = other === 'postgres' ? 'erp."Old Clients"' : '"Old Clients"';
      const binding = (columns, rest) => ({
        datasource,
        external: {
          remoteName: 'Old Clients',
          remoteSchema: other === 'postgres' ? 'erp' : undefined,
          columnMap: { no: 'id', 'Full "Name"': 'name', ...columns },
          ...rest,
        },
      });

      for (const id of ['text', 'number']) {
        test(`it is read under its own names and types, with an id of type ${id}`, async () => {
          const name = await newObject(root, { id, ...fields }, binding());
          assert.deepEqual((await ok(peer.get(`/data/${name}/11`))).record, {
            id: '11',
            name: 'Acme',
            debt: 1.5,
            vip: true,
            since: '2020-01-02T03:04:05.000Z',
            tags: ['a', 'b'],
            region: 'north',
          });
          for (const id of ['13', '011', 'x']) await refused(peer.get(`/data/${name}/${id}`), 404, 'RECORD_NOT_FOUND');
          const where = { since: { $gt: '2020-01-02T03:04:04Z' }, name: { $icontains: 'CM' }, vip: true };
          assert.equal((await query(peer, name, { where })).length, 1);
          const aggregations = ['sum', 'avg'].map((of) => ({ function: of, field: 'debt', alias: of }));
          assert.deepEqual(await query(peer, name, { aggregations }), [{ sum: 3.5, avg: 1.75 }]);

          const deal = await newObject(root, { client: lookup(name) });
          await create(root, deal, { client: '12' });
          await refused(root.post(`/data/${deal}`, { client: '13' }), 400, 'VALIDATION_FAILED');
          assert.equal((await ok(peer.get(`/data/${deal}?expand=client`))).records[0].client.name, 'Bolt');
        });
      }

      test('policies, a declared owner and shares hold', async () => {
        const [ann, bob] = await Promise.all([newUser(root), newUser(root)]);
        const open = await newObject(root, fields, binding());
        await allow(root, ann, { [open]: crud }, { rowLevelSecurity: [policy(open, 'select', "region == 'south'")] });
        assert.deepEqual(await namesIn(ann, open), ['Bolt']);

        const rest = { ...binding({ rep: 'owner_id' }), sharingModel: 'private' };
        const owned = await newObject(root, { name: 'text', owner_id: lookup('sys_user') }, rest);
        await allow(root, bob, { [owned]: crud });
        assert.deepEqual(await namesIn(bob, owned), []);
        await database.sql(`UPDATE ${table} SET rep = '${bob.id}' WHERE no = 11`);
        assert.deepEqual(await namesIn(bob, owned), ['Acme']);
        await ok(share(root, owned, '12', bob), 201);
        assert.deepEqual(await namesIn(bob.on(peer.server), owned), ['Acme', 'Bolt']);
      });

      test('what does not fit is named', async () => {
        const save = (more, rest) => saveObject(root, unique('t'), { ...fields, ...more }, rest);
        await refusedFor(save({}, { datasource }), 422, 'INVALID_METADATA', /not managed/);
        await refusedFor(save({}, { external: { remoteName: 'sys_user' } }), 422, 'INVALID_METADATA', /main database/);
        await refusedFor(save({}, binding({ other: 'nowhere' })), 422, 'INVALID_METADATA', /columnMap.other/);
        await refusedFor(save({ n: 'autonumber' }, binding()), 422, 'INVALID_METADATA', /autonumber/);
        const narrow = { external: { allowedSchemas: ['hr'] } };
        await refusedFor(
          root.patch(`/datasources/${datasource}`, narrow),
          400,
          'DATASOURCE_ADMIN_ERROR',
          /allowedSchemas/,
        );
        const name = await newObject(root, { name: 'text', missing: 'text' }, binding());
        await refused(root.get(`/data/${name}`), 409, 'OBJECT_BROKEN');
        await ok(root.delete(`/meta/object/${name}?dropStorage=true`));
        assert.equal(await database.count(table), 2);
      });

      test('a write needs both the object and the datasource to allow it', async () => {
        const keyed = { id: 'number', name: 'text', debt: 'number', region: 'text' };
        const closed = await newObject(root, keyed, binding());
        const open = await newObject(root, keyed, binding({}, { writable: true }));
        const assertReadOnly = async (name) => {
          for (const write of [
            peer.post(`/data/${name}`, { name: 'x' }),
            peer.patch(`/data/${name}/11`, { name: 'x' }),
            peer.delete(`/data/${name}/11`),
          ]) {
            await refusedFor(write, 403, 'EXTERNAL_WRITE_FORBIDDEN', datasource);
          }
        };
        await assertReadOnly(open);
        await ok(root.patch(`/datasources/${datasource}`, { external: { allowWrites: true } }));
        await assertReadOnly(closed);

        const made = await create(peer, open, { name: 'Cog' });
        assert.equal(made.region, 'north');
        await ok(peer.patch(`/data/${open}/${made.id}`, { debt: 9.5 }));
        assert.equal(await database.sql(`SELECT debt FROM ${table} WHERE no = ${Number(made.id)}`), '9.5');
        await refusedFor(peer.post(`/data/${open}`, { debt: 1 }), 400, 'VALIDATION_FAILED', /refused this write/);
        await refusedFor(peer.post(`/data/${open}`, { id: 'x', name: 'x' }), 400, 'VALIDATION_FAILED', /whole numbers/);
        await refused(peer.post(`/data/${open}`, { id: '11', name: 'x' }), 409, 'UNIQUE_VIOLATION');
        await refused(importFile(root, open, 'name\nx\n'), 501, 'NOT_IMPLEMENTED');

        const ann = await newUser(root);
        const south = policy(open, 'all', "region == 'south'", { check: "region == 'south'" });
        await allow(root, ann, { [open]: crud }, { rowLevelSecurity: [south] });
        await refused(ann.patch(`/data/${open}/11`, { debt: 0 }), 403, 'PERMISSION_DENIED');
        await refused(ann.patch(`/data/${open}/12`, { region: 'north' }), 403, 'PERMISSION_DENIED');
        await ok(peer.delete(`/data/${open}/${made.id}`));
        assert.equal(await database.count(table), 2);
        assert.equal(await database.sql(catalogs[other]), '');

        const skip =
          other === 'postgres'
            ? 'FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()'
            : 'BEGIN SELECT RAISE(IGNORE); END';
        await database.sql(`CREATE TRIGGER skipping BEFORE UPDATE ON ${table} ${skip}`);
        await refusedFor(peer.patch(`/data/${open}/11`, { name: 'Acme' }), 400, 'VALIDATION_FAILED', /passed over/);
      });
    });
  }
});
