// What is exported imports again, opens safely in a spreadsheet, and says when it is cut.
import assert from 'node:assert/strict';
import { before, test } from 'node:test';

import { newObject, ok, query } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';
import { createMany, exportFile, importFile, lookup, optionsOf, times } from '../../support/records.mjs';

const formats = ['csv', 'json', 'xlsx'];
const options = optionsOf({ aa: 'Small, round', bb: 'aa', cc: '=Twin', dd: '=Twin', ee: 'Été' });
const texts = [
  '=1+1',
  '@x',
  '-5',
  "'=quoted",
  '007',
  '1,5',
  'a "b",\r\nc;\td',
  ' padded ',
  'Хлеб 😀 <&>',
  '_x000D_\x01',
  'TRUE',
];
const lists = [['ee', 'aa', 'ee'], ['bb'], ['cc', 'dd'], []];
const each = (types, values, rest) => types.split(' ').map((type) => [{ type, ...rest }, values]);

/** Each field, and its values. */
const samples = (firm, user) => [
  ...each('text textarea markdown html richtext code signature qrcode color', texts),
  ...each('email', ['Ann@Example.com']),
  ...each('url', ['https://example.com/?a=1,2']),
  ...each('phone', ['+1 (555) 010-9999', '00123']),
  ...each('number percent rating slider progress', [0, -5, 1.234, 0.1 + 0.2, 1e-7, 1e40, 2 ** 53 - 1]),
  ...each('currency', [19999999.99, -0.01, 1234], { scale: 2 }),
  ...each('boolean toggle', [true, false]),
  ...each('date', ['2024-03-04', '1899-12-31', '0987-06-05']),
  ...each('datetime', ['2024-03-04T23:59:59.999Z', '1969-12-31T00:00:00.000Z']),
  ...each('time', ['00:00:00', '09:30:15.250']),
  ...each(
    'select radio',
    options.map(({ value }) => value),
    { options },
  ),
  ...each('multiselect checkboxes', lists, { options }),
  ...each('select', lists, { options, multiple: true }),
  ...each('tags', [['a', 'b'], ['a,b', ' c'], ['["x"]'], ['=x'], []]),
  ...each('lookup master_detail tree', ['acme', 'comma', 'nameless', 'decoy', 'twin2', 'padded'], { reference: firm }),
  [lookup(firm, { multiple: true }), [['comma', 'acme'], ['nameless', 'decoy', 'twin1'], []]],
  ...each('user', [user]),
  ...each('file image avatar video audio', ['file_1', '-123']),
  ...each('file', [['f1', 'f2'], []], { multiple: true }),
  ...each('json', [{ b: [1, null], a: '"' }, 'text', '{"a":1}', '7', -7, false, []]),
  ...each('composite record', [{ b: 1, a: { c: 'é' } }, {}]),
  ...each('repeater', [[{ a: 1 }, { a: 2 }], []]),
  ...each('location', [{ lat: -33.9, lng: 151.2 }]),
  ...each('address', [{ street: '1, "High" St', postalCode: '00123' }]),
  ...each('vector', [[0.5, -1], [7]]),
  ...each('autonumber', [null]),
];

onEachStore((store) => {
  const cluster = useCluster(store, { 'max-export-rows': 20 });
  let fields, source, plain;

  before(async () => {
    const { root } = cluster;

    const firm = await newObject(root, { name: 'text' });
    await createMany(root, firm, [
      { id: 'acme', name: 'Acme' },
      { id: 'comma', name: '=Smith, Jones' },
      { id: 'nameless' },
      { id: 'decoy', name: 'acme' },
      { id: 'twin1', name: 'Twin' },
      { id: 'twin2', name: 'Twin' },
      { id: 'padded', name: ' Acme' },
    ]);
    const columns = samples(firm, root.id).map(([field, values], index) => ({
      name: `${field.type}_${index}`,
      field,
      values,
    }));
    fields = Object.fromEntries(columns.map(({ name, field }) => [name, { ...field, label: `The ${field.type}` }]));
    source = await newObject(root, fields);
    const rowAt = (index) =>
      Object.fromEntries(columns.map(({ name, values }) => [name, values[index % values.length]]));
    await createMany(root, source, [...times(texts.length, rowAt), {}]);

    const sizes = { type: 'select', multiple: true, label: 'Sizes', options: optionsOf({ sm: 'Small', lg: 'Large' }) };
    plain = await newObject(root, { name: { type: 'text', label: 'Name' }, rank: 'number', flag: 'boolean', sizes });
    await createMany(root, plain, [
      { name: '=1+1', rank: -5, flag: true, sizes: ['sm', 'lg'] },
      { name: '@x', rank: -4, flag: false },
      ...times(19, (rank) => ({ rank })),
    ]);
  });

  for (const format of formats) {
    test(`every type of field comes back from ${format}`, async () => {
      const { root } = cluster;
      const { bytes } = await exportFile(root, source, { format });
      const copy = await newObject(root, fields);
      const { results } = await ok(importFile(root, copy, bytes, { treatAsHistorical: true }));
      assert.deepEqual(
        results.filter((result) => !result.ok),
        [],
      );
      const names = Object.keys(fields);
      const records = (object) =>
        query(root, object, { fields: [...names, 'owner_id'], orderBy: [{ field: names.at(-1) }] });
      assert.deepEqual(await records(copy), await records(source));
    });
  }

  test('CSV has a byte order mark, labels and plain booleans, and no text that would run as a formula', async () => {
    const asked = { fields: 'name,rank,flag,sizes', orderby: 'rank', limit: 2 };
    const rows = `'=1+1,-5,true,"Small, Large"\r\n'@x,-4,false,\r\n`;
    assert.equal((await exportFile(cluster.root, plain, asked)).text, `\ufeffName,rank,flag,Sizes\r\n${rows}`);
  });

  test('JSON heeds the fields asked for, and an unknown field or format is 400', async () => {
    const { root } = cluster;
    const { text } = await exportFile(root, plain, { format: 'json', fields: 'rank,name', orderby: 'rank', limit: 1 });
    assert.deepEqual(JSON.parse(text), [{ rank: -5, name: '=1+1' }]);
    for (const asked of [{ fields: 'nobody' }, { format: 'pdf' }, { limit: -1 }])
      await ok(exportFile(root, plain, asked), 400);
  });

  test('an export that asks for all is refused, not cut, past --max-export-rows', async () => {
    const { status, text } = await exportFile(cluster.root, plain);
    assert.deepEqual([status, text.includes('--max-export-rows')], [400, true]);
  });

  test('a header says whether rows were left out', async () => {
    const negative = JSON.stringify({ rank: { $lt: 0 } });
    for (const [asked, ...expected] of [
      [{ filter: negative, limit: 1 }, 1, '1', 'true'],
      [{ filter: negative, limit: 2 }, 2, '2', 'false'],
      [{ limit: 100 }, 20, '20', 'true'],
      [{ search: 'nothing' }, 0, '20', 'false'],
    ]) {
      const { text, headers } = await exportFile(cluster.root, plain, { format: 'json', ...asked });
      assert.deepEqual(
        [JSON.parse(text).length, headers.get('x-export-limit'), headers.get('x-export-truncated')],
        expected,
      );
    }
  });
});
