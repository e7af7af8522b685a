// Changing an object that has rows: its values are converted whole, or the change is refused and names the rows.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { create, newObject, ok, query, refused, saveObject } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';
import { createMany, csvOf, importFile, optionsOf, times, valuesOf } from '../../support/records.mjs';

const options = optionsOf({ aa: 'A', bb: 'B' });
const [select, multiselect] = ['select', 'multiselect'].map((type) => ({ type, options }));
const midnight = '2024-03-04T00:00:00.000Z';

// From; to; pairs of a value and what it becomes; the values that stand in the way.
const retypes = [
  [
    'number',
    'text',
    [
      [7, '7'],
      [-0.1, '-0.1'],
      [1234567.89, '1234567.89'],
    ],
    [],
  ],
  [
    'text',
    'number',
    [
      ['7', 7],
      ['-1.50', -1.5],
      ['', null],
    ],
    ['seven', '007', '-007', '+15551234567', '1,5', '0.12345678901234567890123'],
  ],
  [
    'text',
    'boolean',
    [
      ['true', true],
      ['0', false],
    ],
    ['maybe'],
  ],
  [
    'boolean',
    'text',
    [
      [true, 'true'],
      [false, 'false'],
    ],
    [],
  ],
  [
    'boolean',
    'number',
    [
      [true, 1],
      [false, 0],
    ],
    [],
  ],
  [
    'number',
    'boolean',
    [
      [1, true],
      [0, false],
    ],
    [2],
  ],
  ['text', 'date', [['2024-03-04', '2024-03-04']], ['03/04/2024', '2024-02-30', '2024-03-04T10:00:00Z']],
  ['text', 'time', [['09:30', '09:30:00']], ['24:00', '09:30:00.0001']],
  ['date', 'datetime', [['2024-03-04', midnight]], []],
  ['datetime', 'date', [[midnight, '2024-03-04']], ['2024-03-04T00:00:00.001Z']],
  ['datetime', 'text', [[midnight, midnight]], []],
  ['number', 'date', [], [20240304]],
  [select, multiselect, [['aa', ['aa']]], []],
  [
    multiselect,
    select,
    [
      [['aa'], 'aa'],
      [[], null],
    ],
    [['aa', 'bb']],
  ],
  [
    'tags',
    'json',
    [
      [
        ['a', 'b'],
        ['a', 'b'],
      ],
      [[], []],
    ],
    [],
  ],
  [
    'json',
    'tags',
    [
      [
        ['a', 'b'],
        ['a', 'b'],
      ],
    ],
    [{ a: 1 }, [['a']]],
  ],
  [
    'text',
    'json',
    [
      ['{"a":1}', '{"a":1}'],
      ['7', '7'],
    ],
    [],
  ],
  ['json', 'number', [[1.5, 1.5]], [{ a: 1 }, [1, 2]]],
  ['text', 'email', [['not an address', 'not an address']], []],
];

async function assertInTheWay(call, ids) {
  const { body } = await refused(call, 422, 'INVALID_METADATA');
  assert.deepEqual([...body.rows].sort(), ids);
  for (const id of ids) assert.ok(body.error.includes(id), body.error);
}

onEachStore((store) => {
  const cluster = useCluster(store, { replicas: 2 });

  for (const [from, to, pairs, obstacles] of retypes) {
    test(`${from.type ?? from} to ${to.type ?? to}`, async () => {
      const { root, peer, database } = cluster;
      const name = await newObject(root, { value: from });
      const good = [...pairs, [null, null]];
      const bad = obstacles.map((value, index) => ({ id: `bad${index}`, value }));
      await createMany(root, name, [...good.map(([value], index) => ({ id: `good${index}`, value })), ...bad]);
      const records = () => query(peer, name, { orderBy: [{ field: 'id' }] });
      const earlier = await records();
      if (bad.length > 0) {
        const ids = bad.map(({ id }) => id);
        const columns = await database.columnsOf(name);
        await assertInTheWay(saveObject(root, name, { value: to, added: 'text' }), ids);
        assert.deepEqual([await records(), await database.columnsOf(name)], [earlier, columns]);
        await ok(root.post(`/data/${name}/deleteMany`, { ids }));
      }
      await ok(saveObject(root, name, { value: to }));
      const converted = earlier.slice(bad.length).map((record, index) => ({ ...record, value: good[index][1] }));
      assert.deepEqual(await records(), converted);
    });
  }

  test('a long column is converted to its end, and keeps its constraints', async () => {
    const { root, peer } = cluster;
    const fields = (type) => ({ value: { type, unique: true, required: true, storage: { notNull: true } } });
    const name = await newObject(root, fields('text'));
    const rows = times(2500, (index) => ({ id: `r${index}`, value: index }));
    await ok(importFile(root, name, csvOf(rows)));
    for (const [value, ids] of [
      ['many', ['zz']],
      ['7.0', ['r7', 'zz']],
    ]) {
      await create(root, name, { id: 'zz', value });
      await assertInTheWay(saveObject(root, name, fields('number')), ids);
      await refused(peer.post(`/data/${name}`, { value }), 409, 'UNIQUE_VIOLATION');
      await ok(root.delete(`/data/${name}/zz`));
    }
    await ok(saveObject(root, name, fields('number')));
    assert.deepEqual(await query(peer, name, { fields: ['id', 'value'], orderBy: [{ field: 'value' }] }), rows);
    await refused(peer.post(`/data/${name}`, { value: 7 }), 409, 'UNIQUE_VIOLATION');
  });

  test('a removed field that comes back as another type is converted', async () => {
    const { root } = cluster;
    const name = await newObject(root, { value: 'number', other: 'text' });
    await create(root, name, { id: 'x', value: 7 });
    await ok(saveObject(root, name, { other: 'text' }));
    await ok(saveObject(root, name, { value: 'text' }));
    assert.deepEqual(await valuesOf(root, name, 'value'), { x: '7' });
  });

  test('a removed field does not come back as a lookup while it holds what is no id', async () => {
    const { root } = cluster;
    const name = await newObject(root, { value: 'text', other: 'text' });
    await create(root, name, { id: 'x', value: 'Acme Ltd' });
    await ok(saveObject(root, name, { other: 'text' }));
    const link = { type: 'lookup', reference: 'desk_company' };
    const { body } = await refused(saveObject(root, name, { other: 'text', value: link }), 422, 'INVALID_METADATA');
    assert.deepEqual(body.rows, ['x']);
    await ok(saveObject(root, name, { other: 'text', fresh: link }));
  });

  test('a field that becomes an autonumber repeats none of its values', async () => {
    const { root } = cluster;
    const name = await newObject(root, { value: 'text' });
    await create(root, name, { id: 'old', value: '0001' });
    const response = await saveObject(root, name, { value: 'autonumber' });
    if (response.status === 200) assert.notEqual((await create(root, name, {})).value, '0001');
    else await assertInTheWay(response, ['old']);
  });

  test('unique is refused over duplicates; once removed, neither it nor a default is in force', async () => {
    const { root, peer } = cluster;
    const plain = { code: 'text', rank: 'number' };
    const strict = { code: { type: 'text', unique: true }, rank: { type: 'number', defaultValue: 5 } };
    const name = await newObject(root, plain);
    const twins = ['twin1', 'twin2'];
    await createMany(root, name, [...twins.map((id) => ({ id, code: 'a', rank: 1 })), { code: 'A' }, {}, {}]);
    await assertInTheWay(saveObject(root, name, strict), twins);
    await assertInTheWay(
      saveObject(root, name, plain, { indexes: [{ fields: ['code', 'rank'], unique: true }] }),
      twins,
    );
    await ok(root.delete(`/data/${name}/twin2`));
    await ok(saveObject(root, name, strict));
    await refused(peer.post(`/data/${name}`, { code: 'a' }), 409, 'UNIQUE_VIOLATION');
    await ok(saveObject(root, name, plain));
    assert.equal((await create(peer, name, { code: 'a' })).rank, null);
    for (const fields of [['nobody'], []])
      await refused(saveObject(root, name, plain, { indexes: [{ fields }] }), 422, 'INVALID_METADATA');
  });
});
