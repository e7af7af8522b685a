// Values and names that databases like to change, cut or claim.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { create, newObject, ok, query, refused, saveObject, unique } from '../../support/api.mjs';
import { onEachStore, startCluster, useCluster } from '../../support/cluster.mjs';
import { newDatabase } from '../../support/database.mjs';

/** The bytes of `text`, where each character below 256 is one byte, valid UTF-8 or not. */
const bytes = (text) => Buffer.from(text, 'latin1');

onEachStore((store) => {
  const cluster = useCluster(store);

  test('a number comes back with the digits that were sent, or is refused', async () => {
    const { root } = cluster;
    const name = await newObject(root, { plain: 'number', scaled: { type: 'currency', scale: 5 }, free: 'json' });
    const cases = [
      { field: 'plain', digits: '0.1' },
      { field: 'plain', digits: '-1234567.891' },
      { field: 'scaled', digits: '4800.12345' },
      { field: 'plain', digits: '9007199254740993', mayRefuse: true },
      { field: 'plain', digits: '123456789012345678901234567890', mayRefuse: true },
      { field: 'scaled', digits: '123456789123456.12345', mayRefuse: true },
      { field: 'free', digits: '9007199254740993', mayRefuse: true },
    ];
    for (const { field, digits, mayRefuse } of cases) {
      const written = await root.post(`/data/${name}`, `{"${field}":${digits}}`);
      if (mayRefuse && written.status === 400) {
        assert.match(written.text, new RegExp(field));
        continue;
      }
      const read = await root.get(`/data/${name}/${(await ok(written, 201)).id}`);
      for (const { text } of [written, read]) assert.equal(text.match(new RegExp(`"${field}":([^,}]+)`))[1], digits);
    }
  });

  for (const [what, text] of [
    ['a NUL', 'a\\u0000b'],
    ['a lone surrogate', 'a\\ud800b'],
    ['invalid UTF-8', 'a\xffb'],
  ]) {
    test(`${what} is 400 naming the field, in a value, inside JSON and in a filter`, async () => {
      const name = await newObject(cluster.root, { heading: 'text', extras: 'json' });
      const cases = [
        ['', 'heading', `{"heading":"${text}"}`],
        ['', 'extras', `{"extras":{"deep":["${text}"]}}`],
        ['', 'extras', `{"extras":{"${text}":1}}`],
        ['/query', 'heading', `{"where":{"heading":"${text}"}}`],
      ];
      for (const [route, field, body] of cases) {
        const refusal = await ok(cluster.root.post(`/data/${name}${route}`, bytes(body)), 400);
        assert.match(JSON.stringify(refusal), new RegExp(field), body);
      }
      assert.equal(await cluster.database.count(name), 0);
    });
  }

  test('such text in a URL is refused too', async () => {
    for (const text of ['a%00b', 'a%FFb', 'a%ED%A0%80b']) {
      await ok(cluster.root.get(`/data/desk_company?name=${text}`), 400);
      assert.ok([400, 404].includes((await cluster.root.get(`/data/desk_company/${text}`)).status), text);
    }
  });

  test('quotes and pattern characters are ordinary text', async () => {
    const name = await newObject(cluster.root, { title: 'text' });
    const titles = ['100%', '100x', '_', 'x', '\\', "O'Brien", '"', '$1', '{a,b}', 'NULL', '😀'];
    for (const title of titles) await create(cluster.root, name, { title });
    for (const title of titles) {
      for (const test of [title, { $in: [title] }]) {
        assert.deepEqual(await query(cluster.root, name, { where: { title: test }, fields: ['title'] }), [{ title }]);
      }
    }
  });

  test("SQL's keywords work as names", async () => {
    const { root } = cluster;
    await ok(saveObject(root, 'order', { select: { type: 'text', unique: true }, group: 'number', user: 'text' }));
    const { id } = await create(root, 'order', { select: 'a', group: 1, user: 'u' });
    await ok(root.patch(`/data/order/${id}`, { group: 2 }));
    const { records } = await ok(root.get('/data/order?user=u&sort=group&$select=select,group,user'));
    assert.deepEqual(records, [{ select: 'a', group: 2, user: 'u' }]);
  });

  test('names that a database cuts or owns either work or are 422, and a server still starts', async (t) => {
    const { root, database } = cluster;
    const pair = (length) => ['a', 'b'].map((last) => 'n'.repeat(length - 1) + last);
    const cases = [
      ...[pair(63), pair(64), ['id'], ['xmin'], ['ctid'], ['rowid']].map((fields) => [unique('t'), fields]),
      ...[...pair(64), 'lockstep_log', 'sqlite_master', 'pg_class'].map((name) => [name, ['title']]),
    ];
    for (const [name, fields] of cases) {
      const saved = await saveObject(
        root,
        name,
        Object.fromEntries(fields.map((key) => [key, { type: 'text', unique: true }])),
      );
      if (saved.status === 422) continue;
      await ok(saved);
      const values = Object.fromEntries(fields.map((key, index) => [key, `value${index}`]));
      await create(root, name, values);
      assert.deepEqual(await query(root, name, { fields }), [values]);
      for (const key of fields) {
        await refused(root.post(`/data/${name}`, { [key]: values[key] }), 409, 'UNIQUE_VIOLATION');
      }
    }
    await ok((await startCluster(t, database)).root.get('/data/desk_company'));
  });

  test('a hand-written INSERT needs only the id and the required fields', async () => {
    const { root, database } = cluster;
    await database.sql("INSERT INTO desk_ticket (id, subject) VALUES ('by_hand', 'Typed in')");
    const { record } = await ok(root.get('/data/desk_ticket/by_hand'));
    assert.equal(record.subject, 'Typed in');
    assert.ok(Math.abs(Date.parse(record.created_at) - Date.now()) < 60_000, record.created_at);
    await ok(root.patch('/data/desk_ticket/by_hand', { hours: 2.5 }, { 'if-match': record.updated_at }));
    assert.equal(await database.sql("SELECT subject, hours FROM desk_ticket WHERE id = 'by_hand'"), 'Typed in|2.5');
  });

  test('dates and instants stay put when the server and the database are a day apart', async (t) => {
    const database = await newDatabase(store);
    if (store === 'postgres') {
      const alter = `ALTER DATABASE ${await database.sql('SELECT current_database()')} SET`;
      await database.sql(`${alter} timezone = 'Pacific/Pago_Pago'; ${alter} datestyle = 'SQL, DMY'`);
    }
    const { root } = await startCluster(t, database, { env: { TZ: '<+14>-14' } });
    let record = await create(root, 'desk_ticket', {
      subject: 'Zones',
      due_on: '2024-03-01',
      solved_at: '2024-03-01T23:30:00',
    });
    assert.ok(Math.abs(Date.parse(record.created_at) - Date.now()) < 60_000, record.created_at);

    for (let round = 0; round < 3; round++) {
      const { id, due_on, solved_at, updated_at } = record;
      assert.deepEqual([due_on, solved_at], ['2024-03-01', '2024-03-01T23:30:00.000Z']);
      await ok(root.patch(`/data/desk_ticket/${id}`, { due_on, solved_at, expectedVersion: updated_at }));
      [record] = await query(root, 'desk_ticket', { where: { due_on, solved_at } });
    }
  });
});
