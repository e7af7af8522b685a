// Objects whose rows are in another database, for each pair of stores.
import assert from 'node:assert/strict';
import { before, describe, test } from 'node:test';

import { allow, crud, explain, idsSeenBy, policy, powersOver, share } from '../../support/access.mjs';
import { ask, cells, dataset } from '../../support/analytics.mjs';
import { create, newObject, newUser, ok, query, refused, saveObject, tally, unique } from '../../support/api.mjs';
import { onEachStore } from '../../support/cluster.mjs';
import { atOnce, hammerDuring, until } from '../../support/concurrency.mjs';
import { stores } from '../../support/database.mjs';
import { newSource, refusedFor, useSourceCluster } from '../../support/datasources.mjs';
import { namesIn, newAction, newHook } from '../../support/logic.mjs';
import { exportFile, importFile, lookup, startJob, summary } from '../../support/records.mjs';

onEachStore((store) => {
  const cluster = useSourceCluster(store);
  let ann, bob;
  before(async () => {
    await until(() => cluster.root);
    [ann, bob] = await Promise.all([newUser(cluster.root), newUser(cluster.root)]);
  });

  for (const other of stores) {
    describe(`with a ${other} datasource`, () => {
      let root, peer, datasource, database;
      before(async () => {
        await until(() => bob);
        ({ root, peer } = cluster);
        ({ datasource, database } = await newSource(cluster, other));
      });
      const newFar = (fields, rest) => newObject(root, fields, { datasource, ...rest });

      test('records are stored there, and edits by plain SQL are served', async () => {
        const name = await newFar({
          name: { type: 'text', unique: true },
          amount: 'number',
          due: 'datetime',
          code: { type: 'autonumber', autonumberFormat: 'N-{000}' },
        });
        assert.deepEqual((await cluster.database.columnsOf(name)).filter(Boolean), []);
        const made = await create(peer, name, { name: 'a', amount: 1.5, due: '2026-01-02T03:04:05Z' });
        assert.deepEqual([made.code, made.due], ['N-001', '2026-01-02T03:04:05.000Z']);
        await refused(root.post(`/data/${name}`, { name: 'a' }), 409, 'UNIQUE_VIOLATION');
        await ok(root.patch(`/data/${name}/${made.id}`, { amount: 2.5 }));
        assert.equal(await database.sql(`SELECT name, amount FROM ${name}`), 'a|2.5');

        await database.sql(`INSERT INTO ${name} (id, name, amount) VALUES ('x', 'by hand', 4)`);
        assert.equal((await ok(peer.get(`/data/${name}/x`))).record.name, 'by hand');
        const page = await ok(peer.post(`/data/${name}/query`, { orderBy: [{ field: 'name' }], limit: 1 }));
        assert.deepEqual([page.total, page.records.map((record) => record.name)], [2, ['a']]);
        const aggregations = [{ function: 'sum', field: 'amount', alias: 'all' }];
        assert.deepEqual(await query(root, name, { aggregations }), [{ all: 6.5 }]);
        const { hits } = await ok(root.get('/search?q=hand'));
        assert.ok(hits.some((hit) => hit.object === name && hit.id === 'x'));
        await ok(peer.delete(`/data/${name}/x`));
        assert.equal(await database.count(name), 1);
        await ok(root.delete(`/meta/object/${name}?dropStorage=true`));
        assert.deepEqual((await database.columnsOf(name)).filter(Boolean), []);
      });

      test('grants, field rules, owners and shares hold', async () => {
        const name = await newFar({ name: 'text', pay: 'number' }, { sharingModel: 'private' });
        await refused(ann.get(`/data/${name}`), 403, 'PERMISSION_DENIED');
        await allow(root, ann, { [name]: crud });
        await allow(root, bob, { [name]: crud }, { fields: { [`${name}.pay`]: { readable: false, editable: false } } });
        const { id } = await create(ann, name, { name: 'hers', pay: 7 });
        const far = bob.on(peer.server);
        assert.deepEqual([await idsSeenBy(far, name), await powersOver(far, name, id)], [[], '']);
        await refused(share(bob, name, id, ann), 403, 'PERMISSION_DENIED');

        await ok(share(ann, name, id, bob), 201);
        assert.deepEqual([await idsSeenBy(far, name), await powersOver(far, name, id)], [[id], 'read']);
        assert.equal((await ok(far.get(`/data/${name}/${id}`))).record.pay, undefined);
        assert.equal((await explain(root, { object: name, userId: bob.id, recordId: id })).record.visible, true);
        await ok(share(ann, name, id, bob, 'edit'), 201);
        assert.equal(await powersOver(far, name, id), 'read update');

        // The id is used again, after a delete by plain SQL.
        await database.sql(`DELETE FROM ${name}`);
        await create(ann, name, { id, name: 'new' });
        assert.deepEqual(await idsSeenBy(far, name), []);
        await ok(share(ann, name, id, bob), 201);
        await ok(ann.delete(`/data/${name}/${id}`));
        assert.equal(await cluster.database.count(`sys_record_share WHERE object_name = '${name}'`), 0);
      });

      test('row policies hold, also one that asks for the members', async () => {
        const name = await newFar({ name: 'text', who: 'text' });
        const test = 'who in current_user.org_user_ids';
        await allow(root, ann, { [name]: crud }, { rowLevelSecurity: [policy(name, 'all', test, { check: test })] });
        await create(root, name, { name: 'outside', who: 'nobody' });
        const { id } = await create(ann, name, { name: 'inside', who: bob.id });
        assert.deepEqual(await namesIn(ann, name), ['inside']);
        await refused(ann.post(`/data/${name}`, { who: 'nobody' }), 403, 'PERMISSION_DENIED');
        await refused(ann.patch(`/data/${name}/${id}`, { who: 'nobody' }), 403, 'PERMISSION_DENIED');
        const report = await ok(importFile(ann, name, `name,who\nin,${ann.id}\nout,nobody\n`));
        assert.deepEqual([report.created, report.errors], [1, 1]);
      });

      test('references are checked, expanded and guarded across the two databases', async () => {
        const city = await newObject(root, { name: 'text' }, { sharingModel: 'private' });
        const firm = await newFar({ name: 'text', city: lookup(city), sites: lookup(city, { multiple: true }) });
        const deal = await newObject(root, { name: 'text', firm: lookup(firm) });
        const oslo = await create(root, city, { name: 'Oslo' });
        const acme = await create(root, firm, { name: 'Acme', city: oslo.id, sites: [oslo.id] });
        const big = await create(root, deal, { name: 'Big', firm: acme.id });
        await refusedFor(root.post(`/data/${firm}`, { city: 'none' }), 400, 'VALIDATION_FAILED', /no record 'none'/);
        await refusedFor(root.post(`/data/${deal}`, { firm: 'none' }), 400, 'VALIDATION_FAILED', /no record 'none'/);

        const named = { object: city, fields: ['name'] };
        const expand = { firm: { object: firm, fields: ['city', 'sites'], expand: { city: named, sites: named } } };
        const seenBy = async (caller) => (await query(caller, deal, { fields: ['firm'], expand }))[0].firm;
        assert.deepEqual(await seenBy(peer), { city: { name: 'Oslo' }, sites: [{ name: 'Oslo' }] });
        await allow(root, ann, { [city]: crud, [firm]: crud, [deal]: crud });
        assert.deepEqual(await seenBy(ann), { city: oslo.id, sites: [oslo.id] });
        assert.equal((await ok(peer.get(`/data/${deal}/${big.id}?expand=firm`))).record.firm.name, 'Acme');
        assert.match((await exportFile(root, firm, { fields: 'name,city' })).text, /Acme,Oslo/);
        assert.equal((await ok(importFile(root, firm, 'name,city\nBolt,Oslo\n'))).created, 1);
        assert.equal(await database.count(`${firm} WHERE city = '${oslo.id}'`), 2);

        const figures = dataset(firm, { city: 'city' }, { firms: 'count' });
        assert.deepEqual(await cells(root, figures, { dimensions: ['city'], measures: ['firms'] }), [[oslo.id, 2]]);
        const inOslo = dataset(
          firm,
          { town: 'city.name' },
          { firms: 'count' },
          { include: ['city'], filter: { 'city.name': 'Oslo' } },
        );
        assert.deepEqual(await cells(root, inOslo, { measures: ['firms'] }), [[2]]);
        await refusedFor(
          ask(root, inOslo, { dimensions: ['town'], measures: ['firms'] }),
          400,
          'CROSS_DATASOURCE',
          datasource,
        );
        await refusedFor(root.delete(`/data/${city}/${oslo.id}`), 409, 'DELETE_RESTRICTED', datasource);
        await refusedFor(root.delete(`/data/${firm}/${acme.id}`), 409, 'DELETE_RESTRICTED', /main database/);
        await ok(root.delete(`/data/${deal}/${big.id}`));
        await ok(root.delete(`/data/${firm}/${acme.id}`));
      });

      test('within it, summaries, cascades, hooks and batches are one transaction', async () => {
        const [order, line] = [unique('t'), unique('t')];
        await ok(saveObject(root, order, { name: 'text' }, { datasource }));
        const master = { type: 'master_detail', reference: order };
        await ok(saveObject(root, line, { name: 'text', n: 'number', order: master }, { datasource }));
        const { id } = await create(root, order, { name: 'o' });
        await create(root, line, { n: 2, order: id });
        await ok(saveObject(root, order, { name: 'text', total: summary(line, 'sum', 'n') }, { datasource }));
        await create(peer, line, { n: 3, order: id });
        assert.equal((await ok(root.get(`/data/${order}/${id}`))).record.total, 5);

        const script = `await ctx.api.object('${line}').insert({ n: 1, order: ctx.result.id });
                        if (ctx.result.name === 'bad') throw new Error('No.');`;
        await newHook(root, order, 'afterInsert', script);
        await create(peer, order, { name: 'good' });
        await ok(peer.post(`/data/${order}`, { name: 'bad' }), 400);
        const operations = [{ name: 'third' }, { name: 'bad' }].map((data) => ({
          object: order,
          action: 'create',
          data,
        }));
        await ok(root.post('/batch', { operations }), 400);
        await ok(root.delete(`/data/${order}/${id}`));
        assert.deepEqual([await database.count(order), await database.count(line)], [1, 1]);
      });

      test("an action locks its record there, and a script's transaction is undone there", async () => {
        const name = await newFar({ n: 'number' });
        const { id } = await create(root, name, { n: 0 });
        const script = `const rows = ctx.api.object('${name}');
          await rows.update({ id: ctx.recordId, n: ctx.record.n + 1 });
          try { await ctx.api.transaction(async () => { await rows.insert({}); throw new Error('No.'); }); } catch {}`;
        const path = await newAction(root, script, { objectName: name });
        await atOnce(6, (index) => ok((index % 2 ? root : peer).post(path, { recordId: id })));
        assert.equal(await database.sql(`SELECT n FROM ${name}`), '6');
      });

      test('what would span two databases is refused by name, and writes nothing', async () => {
        const near = await newObject(root, { name: 'text' });
        const far = await newFar({ name: 'text', near: lookup(near) });
        const master = { type: 'master_detail', reference: near };
        await refusedFor(saveObject(root, far, { master }, { datasource }), 422, 'INVALID_METADATA', /two databases/);
        await refusedFor(
          saveObject(root, near, { n: summary(far, 'count') }),
          422,
          'INVALID_METADATA',
          /two databases/,
        );
        const operations = [near, far].map((object) => ({ object, action: 'create', data: { name: 'x' } }));
        await refusedFor(root.post('/batch', { operations }), 400, 'CROSS_DATASOURCE', datasource);
        await refusedFor(startJob(root, far, 'name\nx\n'), 400, 'CROSS_DATASOURCE', datasource);

        const insert = (object) => `await ctx.api.object('${object}').insert({ name: 'x' });`;
        await ok(root.post(await newAction(root, insert(far) + insert(near)), {}), 400);
        await newHook(root, near, 'afterInsert', insert(far));
        await refusedFor(root.post(`/data/${near}`, { name: 'x' }), 400, 'CROSS_DATASOURCE', datasource);
        assert.deepEqual([await cluster.database.count(near), await database.count(far)], [0, 0]);

        // A script may read from one and write to the other.
        const counting = `await ctx.api.transaction(async () => { ${insert(far)} await ctx.api.object('${near}').count(); });`;
        await ok(root.post(await newAction(root, counting), {}));
        assert.equal(await database.count(far), 1);
      });

      test('a retype converts or is refused, and an object with records does not move', async () => {
        const name = await newFar({ size: 'text' });
        const { id } = await create(root, name, { size: 'large' });
        await refusedFor(saveObject(root, name, { size: 'number' }, { datasource }), 422, 'INVALID_METADATA', id);
        await ok(peer.patch(`/data/${name}/${id}`, { size: '12' }));
        await ok(saveObject(root, name, { size: 'number' }, { datasource }));
        assert.equal((await ok(peer.get(`/data/${name}/${id}`))).record.size, 12);

        await refusedFor(saveObject(root, name, { size: 'number' }), 422, 'INVALID_METADATA', /left behind/);
        await ok(root.delete(`/data/${name}/${id}`));
        await ok(saveObject(root, name, { size: 'number' }));
        await create(peer, name, { size: 1 });
        assert.deepEqual([await cluster.database.count(name), await database.count(name)], [1, 0]);
        await refusedFor(
          saveObject(root, name, { size: 'number' }, { datasource }),
          422,
          'INVALID_METADATA',
          /left behind/,
        );

        const taken = unique('t');
        await database.sql(`CREATE TABLE ${taken} (id text)`);
        await refusedFor(saveObject(root, taken, {}, { datasource }), 422, 'INVALID_METADATA', /did not make/);
      });

      test('no write that was checked under the old definition commits after a change', async (t) => {
        const name = await newFar({ title: 'text' });
        if (other === 'postgres') {
          await database.sql(`
            CREATE FUNCTION ${name}() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.03); RETURN NEW; END';
            CREATE TRIGGER dawdle BEFORE INSERT ON ${name} FOR EACH ROW EXECUTE FUNCTION ${name}()`);
        }
        const sql = database.connect(t);
        await sql('SELECT 1');
        const writers = [root, peer, root, peer].map((caller) => () => caller.post(`/data/${name}`, { title: 'long' }));
        let rows;
        const responses = await hammerDuring(writers, async (sofar) => {
          await until(() => sofar.length >= 8);
          await ok(saveObject(root, name, { title: { type: 'text', maxLength: 3 } }, { datasource }));
          rows = Number(await sql(`SELECT count(*) FROM ${name}`));
          const enough = sofar.length + 8;
          await until(() => sofar.length >= enough);
        });
        assert.equal(await database.count(name), rows);
        assert.deepEqual(tally(responses), { 201: rows, 400: responses.length - rows });
      });
    });
  }
});
