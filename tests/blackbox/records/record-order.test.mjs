// Both stores are held to one order, and pages to showing each row once.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { create, newObject, ok } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';
import { atOnce } from '../../support/concurrency.mjs';

// Words go by Unicode's root collation and other text by its bytes. Null is the greatest value.
const ascending = {
  text: [
    '',
    '_x',
    '😀',
    '10',
    '9',
    'a b',
    'ab',
    'e\u0301clair',
    'éclair',
    'Éclair',
    'ｚ',
    'Zebra',
    'хлеб',
    'Хлеб',
    null,
  ],
  email: ['adam@a.example', 'Bob@a.example', 'émile@a.example', 'Zoe@a.example', null],
  code: ['', '10', '9', 'Zebra', '_x', 'a b', 'ab', 'Éclair', 'éclair', 'Хлеб', 'хлеб', 'ｚ', '😀', null],
  number: [-10, -2.5, 0, 0.1, 9, 10, 1e15, null],
  boolean: [false, true, null],
  date: ['1969-12-31', '2024-02-29', '2024-10-01', null],
  datetime: ['1969-12-31T23:59:59.999Z', '2024-03-01T00:00:00.000Z', '2024-03-01T00:00:00.001Z', null],
};

onEachStore((store) => {
  const cluster = useCluster(store);

  for (const [type, values] of Object.entries(ascending)) {
    test(`the order of a ${type} field`, async () => {
      const name = await newObject(cluster.root, { value: type });
      await Promise.all(values.map((value) => create(cluster.root, name, { value })));
      const sorted = async (sort) =>
        (await ok(cluster.root.get(`/data/${name}?sort=${sort}`))).records.map(({ value }) => value);
      assert.deepEqual(await sorted('value'), values);
      assert.deepEqual(await sorted('-value'), [...values].reverse());
    });
  }

  test('pages over tied and null keys show each row once, even as rows are rewritten', async () => {
    const { root } = cluster;
    const name = await newObject(root, { rank: 'number', note: 'text' });
    const ids = (await atOnce(40, (index) => create(root, name, { rank: [1, 2, null][index % 3] }))).map(
      ({ id }) => id,
    );
    for (const sort of ['', '&sort=rank', '&sort=-rank']) {
      const seen = [];
      for (let skip = 0; skip < ids.length; skip += 7) {
        const { records, total, hasMore } = await ok(root.get(`/data/${name}?top=7&skip=${skip}${sort}`));
        assert.deepEqual({ total, hasMore }, { total: 40, hasMore: skip + 7 < 40 });
        seen.push(...records.map(({ id }) => id));
        await ok(root.patch(`/data/${name}/${records[0].id}`, { note: 'PostgreSQL moves a row that it updates.' }));
      }
      assert.deepEqual(seen.sort(), ids.sort(), sort);
    }
  });
});
