// Single and bulk writes where the reference has a quirk, or where writers meet.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { create, newObject, newUser, ok, query, refused, saveObject, tally, unique } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';
import { atOnce } from '../../support/concurrency.mjs';
import { createMany, importFile, lookup, optionsOf, times, valuesOf } from '../../support/records.mjs';

const stale = '2001-01-01T00:00:00.000Z';
const options = optionsOf({ red: 'Red', green: 'Green' });

// A field; the values that it refuses; then pairs of what is sent and what is read.
const values = [
  ['text', ['a\0b', ['a'], { a: 1 }], [42, '42']],
  [{ type: 'text', maxLength: 1 }, ['😀😀'], ['😀', '😀']],
  ['email', [`${'a'.repeat(251)}@b.co`]],
  ['color', ['a'.repeat(256)]],
  ['url', ['javascript://x%0Aalert(1)', 'JavaScript://x']],
  ['number', [true, 'NaN', '1e999'], ['', null], [1234567.89, 1234567.89], [1e40, 1e40], [5e-324, 5e-324]],
  ['currency', [[1]], [19999999.99, 19999999.99]],
  [{ type: 'progress', min: 0, max: 100 }, [101, 'half']],
  ['boolean', [2], ['', null]],
  ['date', ['2024-02-30', '03/04/2024', '7'], ['', null]],
  ['datetime', ['2024-02-30T00:00:00Z', '03/04/2024'], ['', null]],
  [{ type: 'select', options }, [['red']]],
  [{ type: 'multiselect', options }, ['', [''], [['red']]]],
  [lookup('desk_company'), ['']],
  [lookup('no_such_object'), ['x']],
  [{ type: 'vector', dimensions: 2 }, [[1], [1, 2, 3]]],
];

const codesOf = ({ results }) => results.map(({ errors }) => errors?.[0].code ?? 'ok');

onEachStore((store) => {
  const cluster = useCluster(store, { replicas: 2 });
  const either = (index) => (index % 2 ? cluster.peer : cluster.root);

  test('a value is kept whole, or is 400 naming its field', async () => {
    const { root } = cluster;
    const name = await newObject(root, Object.fromEntries(values.map(([field], index) => [`f${index}`, field])));
    for (const [index, [field, bad, ...good]] of values.entries()) {
      const key = `f${index}`;
      for (const sent of bad) {
        const { status, body } = await root.post(`/data/${name}`, { [key]: sent });
        assert.deepEqual([field, sent, status, body.fields?.[0].field], [field, sent, 400, key]);
      }
      for (const [sent, read] of good) assert.equal((await create(root, name, { [key]: sent }))[key], read);
    }
  });

  test('a body that is not JSON is 400, and so is an id that could not be reached', async () => {
    const { root } = cluster;
    const name = await newObject(root, { name: 'text' });
    for (const route of ['', '/query', '/createMany', '/batch'])
      await ok(root.post(`/data/${name}${route}`, 'name=x'), 400);
    for (const id of ['', 7, 'export', 'query', '..'])
      await refused(root.post(`/data/${name}`, { id }), 400, 'VALIDATION_FAILED');
    assert.deepEqual(await query(root, name), []);
    assert.match((await create(root, name, { id: null })).id, /^[\w-]{16}$/);
    for (const id of ['createMany', 'clone', 'a/b?c', 'é %']) {
      await create(root, name, { id });
      assert.equal((await ok(root.patch(`/data/${name}/${encodeURIComponent(id)}`, {}))).id, id);
    }
  });

  test('a version is honoured wherever it is sent, after permissions; * matches any', async () => {
    const { root } = cluster;
    const name = await newObject(root, { name: 'text' });
    const path = `/data/${name}/${(await create(root, name, {})).id}`;
    await refused(root.patch(`${path}?expectedVersion=${stale}`, {}), 409, 'CONCURRENT_UPDATE');
    await refused(root.delete(path, { expectedVersion: stale }), 409, 'CONCURRENT_UPDATE');
    const stranger = await newUser(root);
    for (const target of [path, `/data/${name}/nobody`]) {
      await refused(stranger.patch(target, { expectedVersion: stale }), 403, 'PERMISSION_DENIED');
    }
    await refused(
      root.post(`/data/${name}/updateMany`, { records: [] }, { 'if-match': stale }),
      400,
      'INVALID_REQUEST',
    );
    await ok(root.patch(path, {}, { 'if-match': '*' }));
    await ok(root.delete(path, undefined, { 'if-match': '*' }));
  });

  test('a clone keeps a null where there is a default', async () => {
    const { root } = cluster;
    const name = await newObject(root, { rank: { type: 'number', defaultValue: 5 } });
    const path = `/data/${name}/${(await create(root, name, {})).id}`;
    await ok(root.patch(path, { rank: null }));
    assert.equal((await ok(root.post(`${path}/clone`), 201)).record.rank, null);
  });

  test('a delete takes just its own id out of lists', async () => {
    const { root } = cluster;
    const target = await newObject(root, { name: 'text' });
    const name = await newObject(root, { links: lookup(target, { multiple: true }) });
    await createMany(root, target, [{ id: 'red' }, { id: 'dark_red' }, { id: 'r_d' }]);
    const lists = { a: ['r_d', 'red', 'dark_red', 'red'], b: ['red'], c: ['dark_red'], d: null };
    await createMany(
      root,
      name,
      Object.entries(lists).map(([id, links]) => ({ id, links })),
    );
    await ok(root.delete(`/data/${target}/red`));
    assert.deepEqual(await valuesOf(root, name, 'links'), { a: ['r_d', 'dark_red'], b: [], c: ['dark_red'], d: null });
  });

  test('a cascade through a cycle ends', async () => {
    const { root } = cluster;
    const name = unique('ring');
    await ok(saveObject(root, name, { next: lookup(name, { deleteBehavior: 'cascade' }) }));
    await createMany(root, name, [{ id: 'a' }, { id: 'b', next: 'a' }, { id: 'c', next: 'b' }, { id: 'apart' }]);
    await ok(root.patch(`/data/${name}/a`, { next: 'c' }));
    await ok(root.delete(`/data/${name}/b`));
    assert.deepEqual(await valuesOf(root, name, 'next'), { apart: null });
  });

  test('a row that is named twice in one request is written twice, in order', async () => {
    const { root } = cluster;
    const name = await newObject(root, { a: 'number', b: 'number' });
    const post = (route, body) => ok(root.post(`/data/${name}/${route}`, body));
    const cells = ({ results }) => results.map(({ data }) => [data.a, data.b]);
    const records = [
      { id: 'x', data: { a: 1 } },
      { id: 'x', data: { b: 2 } },
    ];
    await refused(root.post(`/data/${name}/createMany`, [{ id: 'x' }, { id: 'x' }]), 409, 'UNIQUE_VIOLATION');
    assert.deepEqual(cells(await post('batch', { operation: 'upsert', records })), [
      [1, null],
      [1, 2],
    ]);

    const updated = await post('updateMany', {
      records: [
        { id: 'x', data: { a: 3 } },
        { id: 'x', data: { b: 4 } },
      ],
    });
    assert.deepEqual(cells(updated), [
      [3, 2],
      [3, 4],
    ]);
    assert.ok(updated.results[0].data.updated_at < updated.results[1].data.updated_at);
    assert.deepEqual(codesOf(await post('deleteMany', { ids: ['x', 'x'] })), ['ok', 'RECORD_NOT_FOUND']);

    const operations = [
      { action: 'create', data: { id: 'y', a: 1 } },
      { action: 'update', id: 'y', data: { b: 2 } },
      { action: 'delete', id: 'y' },
      { action: 'create', data: { id: 'y' } },
      { action: 'update', id: 'y', data: { b: 5 } },
    ].map((operation) => ({ object: name, ...operation }));
    await ok(root.post('/batch', { operations }));
    assert.deepEqual(await query(root, name, { fields: ['id', 'a', 'b'] }), [{ id: 'y', a: null, b: 5 }]);
  });

  test('a report blames the right rows, whether the server or the database refuses them', async () => {
    const { root } = cluster;
    const name = await newObject(root, { code: { type: 'number', unique: true }, firm: lookup('desk_company') });
    const rows = [{ code: 1 }, { code: 1 }, { code: 'x' }, { code: 2, firm: 'nobody' }, { code: 2 }];
    const [clash, bad, skipped] = ['UNIQUE_VIOLATION', 'VALIDATION_FAILED', 'NOT_ATTEMPTED'];
    for (const [options, codes, kept] of [
      [{ atomic: true }, ['ROLLED_BACK', clash, skipped, skipped, skipped], []],
      [{}, ['ok', clash, skipped, skipped, skipped], [1]],
      [{ continueOnError: true }, [clash, clash, bad, bad, 'ok'], [1, 2]],
    ]) {
      const body = { operation: 'create', records: rows.map((data) => ({ data })), options };
      assert.deepEqual(codesOf(await ok(root.post(`/data/${name}/batch`, body))), codes);
      assert.deepEqual(Object.values(await valuesOf(root, name, 'code')).sort(), kept);
    }
  });

  test('bulk writes of the same rows in opposite orders all succeed, each as a whole', async () => {
    const { root } = cluster;
    const names = await atOnce(2, () => newObject(root, { rank: 'number' }));
    const ids = times(40, (index) => `r${index}`);
    const inOrder = (list, index) => (index % 2 ? [...list].reverse() : list);
    const recordsFor = (rank) => inOrder(ids, rank).map((id) => ({ id, data: { rank } }));
    const options = { atomic: true };
    for (const send of [
      (rank) => [`/data/${names[0]}/batch`, { operation: 'upsert', records: recordsFor(rank), options }],
      (rank) => [`/data/${names[1]}/batch`, { operation: 'upsert', records: recordsFor(rank), options }],
      (rank) => [`/data/${names[0]}/updateMany`, { records: recordsFor(rank), options }],
      (rank) => {
        const updatesOf = (object) => recordsFor(rank).map((record) => ({ object, action: 'update', ...record }));
        return ['/batch', { operations: inOrder(names, rank).flatMap(updatesOf) }];
      },
    ]) {
      const replies = await atOnce(6, (rank) => ok(either(rank).post(...send(rank))));
      assert.deepEqual(new Set(replies.flatMap(codesOf)), new Set(['ok']), send(0)[0]);
      assert.equal(new Set(Object.values(await valuesOf(root, names[0], 'rank'))).size, 1);
    }
    const deletes = await atOnce(4, (index) =>
      ok(
        either(index).post(`/data/${names[0]}/deleteMany`, {
          ids: inOrder(ids, index),
          options: { continueOnError: true },
        }),
      ),
    );
    assert.equal(deletes.flatMap(codesOf).filter((code) => code === 'ok').length, ids.length);
    assert.deepEqual(new Set(deletes.flatMap(codesOf)), new Set(['ok', 'RECORD_NOT_FOUND']));
  });

  test('of two bulk creates that share unique values in opposite orders, one wins', async () => {
    const name = await newObject(cluster.root, { code: { type: 'number', unique: true } });
    for (const first of [0, 200, 400]) {
      const rowsFor = (side) => times(200, (index) => ({ code: first + (side ? 199 - index : index) }));
      const responses = await atOnce(2, (side) => either(side).post(`/data/${name}/createMany`, rowsFor(side)));
      assert.deepEqual(tally(responses), { 201: 1, 409: 1 });
    }
  });

  test('the enable flags bind bulk routes, files, clones and expansions', async () => {
    const { root } = cluster;
    const name = await newObject(root, { name: 'text' });
    const referrer = await newObject(root, { link: lookup(name) });
    await create(root, name, { id: 'x', name: 'X' });
    await create(root, referrer, { id: 'r', link: 'x' });
    const post = (route, body) => () => root.post(`/data/${name}/${route}`, body);
    const records = [{ id: 'x', data: {} }];
    const routes = [
      ['bulk create', post('createMany', [{}])],
      ['bulk update', post('updateMany', { records })],
      ['bulk delete', post('deleteMany', { ids: ['nobody'] })],
      ['bulk create update', post('batch', { operation: 'upsert', records })],
      ['bulk create', () => root.post('/batch', { operations: [{ object: name, data: {} }] })],
      ['create get', post('x/clone')],
      ['create', () => importFile(root, name, 'name\nY')],
      ['create update', () => importFile(root, name, 'name\nX', { writeMode: 'upsert', matchFields: 'name' })],
      ['list', post('query', { groupBy: ['name'] })],
      ['list', () => root.get(`/data/${name}/export`)],
    ];
    const methods = ['get', 'list', 'create', 'update', 'delete', 'bulk'];
    for (const missing of methods) {
      await ok(
        saveObject(
          root,
          name,
          { name: 'text' },
          { enable: { apiMethods: methods.filter((method) => method !== missing) } },
        ),
      );
      for (const [index, [needs, send]] of routes.entries()) {
        const { status } = await send();
        assert.equal(
          status < 300 ? 'ok' : status,
          needs.includes(missing) ? 405 : 'ok',
          `route ${index} without ${missing}`,
        );
      }
    }
    await ok(saveObject(root, name, { name: 'text' }, { enable: { apiEnabled: false } }));
    for (const [, send] of routes) await refused(send(), 404, 'OBJECT_API_DISABLED');
    assert.equal((await ok(root.get(`/data/${referrer}/r?expand=link`))).record.link, 'x');
    assert.equal((await ok(root.get(`/data/${referrer}/export?format=json`)))[0].link, 'x');
  });
});
