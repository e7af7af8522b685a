// Hidden fields and rows stay hidden from searches, aggregates, clones, bulk writes and files. So do secrets, from all.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { before, test } from 'node:test';

import { create, newObject, ok, query, refused, saveObject } from '../../support/api.mjs';
import { onEachStore, startCluster, useCluster } from '../../support/cluster.mjs';
import { postgresProgram } from '../../support/postgres.mjs';
import { run } from '../../support/processes.mjs';
import {
  awaitJob,
  createMany,
  importFile,
  lookup,
  startJob,
  summary,
  userWith,
  valuesOf,
} from '../../support/records.mjs';

const hidden = 'for-staff-only';
const mask = '••••••••';
const count = { function: 'count', alias: 'n' };

async function silent(call, status) {
  const body = await ok(call, status);
  assert.doesNotMatch((await call).text, new RegExp(hidden));
  return body;
}

/** Every byte that the database holds, as text. */
async function contentsOf({ store, url }) {
  if (store === 'postgres') return run(postgresProgram('pg_dump'), [url]);
  const files = ['', '-wal'].map((ending) => url.slice('file:'.length) + ending).filter(fs.existsSync);
  return files.map((file) => fs.readFileSync(file, 'latin1')).join('');
}

onEachStore((store) => {
  const cluster = useCluster(store, { env: { LOCKSTEP_SECRET_KEY: 'a1'.repeat(32) } });
  // Reads only their own deals and firms, and never a `note` or a `cost`.
  let user;

  before(async () => {
    const { root } = cluster;
    const own = { sharingModel: 'private' };
    const deal = { name: 'text', note: 'text', cost: 'number', code: { type: 'text', unique: true } };
    await ok(
      saveObject(
        root,
        'deal',
        {
          ...deal,
          firm: lookup('firm'),
          firms: lookup('firm', { multiple: true }),
          agent: lookup('firm', { displayField: 'note' }),
        },
        own,
      ),
    );
    await ok(
      saveObject(
        root,
        'firm',
        { name: 'text', note: 'text', costs: summary('deal', 'sum', 'cost', { relationshipField: 'firm' }) },
        own,
      ),
    );
    const all = { allowRead: true, allowCreate: true, allowEdit: true, allowDelete: true, allowExport: true };
    const closed = { readable: false, editable: false };
    user = await userWith(
      root,
      { deal: all, firm: all },
      { 'deal.note': closed, 'deal.cost': closed, 'firm.note': closed },
    );
    await createMany(root, 'firm', [
      { id: 'mine', name: 'Mine', note: hidden, owner_id: user.id },
      { id: 'theirs', name: hidden },
    ]);
    await createMany(root, 'deal', [
      {
        id: 'own',
        name: 'Own',
        note: hidden,
        cost: 7,
        firm: 'theirs',
        firms: ['theirs', 'mine'],
        agent: 'mine',
        owner_id: user.id,
      },
      { id: 'foreign', name: hidden, code: 'taken', firm: 'mine' },
    ]);
  });

  test('a search and an aggregate see only what the caller may read', async () => {
    assert.equal((await silent(user.get(`/data/deal?search=${hidden}`))).total, 0);
    assert.equal((await silent(user.get('/data/deal?search=own'))).total, 1);
    assert.deepEqual(await query(user, 'deal', { groupBy: ['name'], aggregations: [count] }), [{ name: 'Own', n: 1 }]);
    for (const body of [
      { search: 'x', searchFields: ['note'] },
      { where: { name: { $gt: { $field: 'note' } } } },
      { where: ['note', 'is_null'] },
      { groupBy: ['note'] },
      { aggregations: [{ function: 'max', field: 'note', alias: 'x' }] },
      { aggregations: [{ ...count, filter: { cost: 7 } }] },
      { expand: { firms: { object: 'firm', where: { note: hidden } } } },
    ]) {
      await refused(user.post('/data/deal/query', body), 403, 'PERMISSION_DENIED');
    }
  });

  test('in an expanded list a hidden row stays an id, and a summary of a hidden field is hidden', async () => {
    const [theirs, mine] = (await silent(user.get('/data/deal?expand=firms'))).records[0].firms;
    assert.deepEqual([theirs, mine.name, 'costs' in mine], ['theirs', 'Mine', false]);
    await refused(user.get('/data/firm?costs=7'), 403, 'PERMISSION_DENIED');
  });

  test('so is a summary of such a summary, or one that filters on a hidden field', async () => {
    const { root } = cluster;
    const [team, member, wage] = ['team', 'member', 'wage'];
    await ok(saveObject(root, wage, { amount: 'number', member: lookup(member) }));
    const high = summary(wage, 'count', 'id', { filter: { amount: { $gt: 5 } } });
    await ok(saveObject(root, member, { team: lookup(team), total: summary(wage, 'sum', 'amount'), high }));
    await ok(saveObject(root, team, { total: summary(member, 'sum', 'total') }));
    const reader = await userWith(root, { '*': { allowRead: true } }, { 'wage.amount': { readable: false } });
    for (const [object, field] of [
      [team, 'total'],
      [member, 'high'],
    ]) {
      await create(root, object, { id: 'x' });
      assert.deepEqual(await query(reader, object, { fields: ['id', field] }), [{ id: 'x' }]);
      await refused(reader.get(`/data/${object}?${field}=1`), 403, 'PERMISSION_DENIED');
    }
  });

  test('an export has no hidden row, field or name of a reference', async () => {
    const [record, ...others] = await silent(user.get('/data/deal/export?format=json'));
    assert.deepEqual([record.firm, record.agent, 'cost' in record, others], ['theirs', 'Mine', false, []]);
    for (const parameters of ['', 'fields=name,note']) await silent(user.get(`/data/deal/export?${parameters}`), 200);
    for (const parameters of ['orderby=note', 'filter={"cost":7}'])
      await ok(user.get(`/data/deal/export?${parameters}`), 403);
  });

  test('a clone copies no hidden field, and no hidden row', async () => {
    const { id } = await silent(user.post('/data/deal/own/clone'), 201);
    const { record } = await ok(cluster.root.get(`/data/deal/${id}`));
    await ok(user.delete(`/data/deal/${id}`));
    assert.deepEqual([record.name, record.note, record.cost], ['Own', null, null]);
    await silent(user.post('/data/deal/foreign/clone'), 404);
  });

  test('a bulk write neither shows nor changes what is hidden', async () => {
    const records = [
      { id: 'own', data: {} },
      { id: 'foreign', data: { name: 'x' } },
      { id: 'own', data: { note: 'x' } },
      { id: 'own', data: { code: 'taken' } },
    ];
    for (const operation of ['update', 'upsert']) {
      const { results } = await silent(
        user.post('/data/deal/batch', { operation, records, options: { continueOnError: true } }),
      );
      assert.deepEqual(
        results.map(({ errors }) => errors?.[0].httpStatus),
        [undefined, 403, 403, 409],
      );
    }
    assert.equal((await silent(user.post('/data/deal/deleteMany', { ids: ['foreign'] }))).failed, 1);
    assert.equal((await valuesOf(cluster.root, 'deal', 'name')).foreign, hidden);
  });

  test('an import cannot match, name or write what is hidden', async () => {
    const updateBy = (matchFields) => ({ writeMode: 'update', matchFields });
    for (const [file, options, code] of [
      [`name,code\n${hidden},x`, updateBy('name'), 'NO_MATCH'],
      ['id,name\nforeign,x', updateBy('id'), 'NO_MATCH'],
      ['code,name\ntaken,x', { writeMode: 'upsert', matchFields: 'code' }, 'UNIQUE_VIOLATION'],
      [`name,firm\nx,${hidden}`, {}, 'reference_not_found'],
      [`name,agent\nx,${hidden}`, {}, 'reference_not_found'],
      ['name,note\nx,x', {}, 'PERMISSION_DENIED'],
    ]) {
      for (const dryRun of [true, false]) {
        const { results } = await ok(importFile(user, 'deal', file, { ...options, dryRun }));
        assert.deepEqual([results[0].code, results[0].id], [code, undefined], file);
      }
    }
    await refused(importFile(user, 'deal', `note,name\n${hidden},x`, updateBy('note')), 403, 'PERMISSION_DENIED');
  });

  for (const type of ['password', 'secret']) {
    test(`a ${type} is masked in every reply, closed to queries, and not in the database`, async () => {
      const { root, database } = cluster;
      const clear = `clear-${type}`;
      const name = await newObject(root, { name: 'text', key: type });
      const referrer = await newObject(root, { link: lookup(name, { displayField: 'key' }) });
      const path = `/data/${name}`;
      const data = { key: clear };
      for (const send of [
        () => root.post(path, { id: 'x', ...data }),
        () => root.patch(`${path}/x`, data),
        () => root.patch(`${path}/x`, { expectedVersion: '2001-01-01T00:00:00.000Z' }),
        () => root.post(`${path}/createMany`, [data]),
        () => root.post(`${path}/updateMany`, { records: [{ id: 'x', data }] }),
        () =>
          root.post('/batch', {
            operations: [
              { object: name, data },
              { object: referrer, data: { link: 'x' } },
            ],
          }),
        () => root.get(path),
        () => root.get(`/data/${referrer}?expand=link`),
        () => root.get(`${path}/export`),
        () => root.get(`${path}/export?format=json`),
      ]) {
        const { text } = await send();
        assert.ok(text.includes(mask) && !text.includes(clear), `${send}: ${text}`);
      }
      assert.equal((await ok(root.get(`/data/${referrer}/export?format=json`)))[0].link, 'x');
      assert.equal((await ok(root.post(`${path}/x/clone`), 201)).record.key, null);
      assert.deepEqual(await query(root, name, { search: clear }), []);
      for (const body of [
        { where: data },
        { where: { name: { $eq: { $field: 'key' } } } },
        { orderBy: [{ field: 'key' }] },
        { groupBy: ['key'] },
        { aggregations: [{ function: 'min', field: 'key', alias: 'x' }] },
      ]) {
        await ok(root.post(`${path}/query`, body), 400);
      }

      const stored = () => database.sql(`SELECT "key" FROM ${name} WHERE id = 'x'`);
      const sealed = await stored();
      await ok(root.patch(`${path}/x`, { key: mask }));
      assert.equal(await stored(), sealed);
      const { jobId } = await ok(
        startJob(root, name, `id,key\nx,${clear}-2`, { writeMode: 'update', matchFields: 'id' }),
      );
      assert.equal((await awaitJob(root, jobId)).updated, 1);
      assert.notEqual(await stored(), sealed);
      const contents = await contentsOf(database);
      assert.ok(contents.includes(await stored()) && !contents.includes(clear));
      assert.equal((await ok(root.post(`/data/import/jobs/${jobId}/undo`))).restored, 1);
    });
  }

  test('a refusal does not repeat a secret, and text that becomes one is encrypted', async () => {
    const { root, database } = cluster;
    const name = await newObject(root, { key: 'text', pin: { type: 'password', maxLength: 4 } });
    await silent(root.post(`/data/${name}`, { pin: hidden }), 400);
    assert.equal((await silent(importFile(root, name, `pin\n${hidden}`))).errors, 1);
    await create(root, name, { id: 'x', key: hidden });
    await ok(saveObject(root, name, { key: 'secret' }));
    assert.deepEqual(await valuesOf(root, name, 'key'), { x: mask });
    assert.doesNotMatch(await database.sql(`SELECT * FROM ${name}`), new RegExp(hidden));
    await silent(saveObject(root, name, { key: 'text' }), 422);
  });
});

test('without a key, SQLite makes one private file for all its servers', async (t) => {
  const { database, root, peer } = await startCluster(t, 'sqlite', { replicas: 2 });
  const file = `${database.url.slice('file:'.length)}.key`;
  const key = fs.readFileSync(file, 'utf8').trim();
  assert.match(key, /^[0-9a-f]{64}$/);
  assert.equal(fs.statSync(file).mode & 0o777, 0o600);

  // An undo opens the old value, and so needs the key that sealed it.
  const name = await newObject(root, { key: 'secret' });
  await create(root, name, { id: 'x', key: hidden });
  const { jobId } = await ok(startJob(root, name, 'id,key\nx,other', { writeMode: 'update', matchFields: 'id' }));
  await awaitJob(root, jobId);
  const { root: withOtherKey } = await startCluster(t, database, { env: { LOCKSTEP_SECRET_KEY: 'b2'.repeat(32) } });
  await refused(withOtherKey.post(`/data/import/jobs/${jobId}/undo`), 422, 'NOT_UNDOABLE');
  assert.equal((await ok(peer.post(`/data/import/jobs/${jobId}/undo`))).restored, 1);
  assert.ok(!(await contentsOf(database)).includes(key));
});

test("without a key, PostgreSQL refuses a secret's value and nothing else", async (t) => {
  const { root } = await startCluster(t, 'postgres');
  const name = await newObject(root, { name: 'text', key: 'secret' });
  await create(root, name, { name: 'Plain', key: null });
  for (const [call, status] of [
    [root.post(`/data/${name}`, { key: hidden }), 400],
    [importFile(root, name, `key\n${hidden}`), 200],
    [saveObject(root, name, { name: 'secret', key: 'secret' }), 422],
  ]) {
    assert.match(JSON.stringify(await silent(call, status)), /LOCKSTEP_SECRET_KEY/);
  }
  assert.deepEqual(await valuesOf(root, name, 'key', 'name'), { Plain: null });
});
