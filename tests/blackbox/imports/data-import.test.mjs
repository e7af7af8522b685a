// Imports: raw files, long ones, rows that depend on each other, and dry runs that foretell the real one.
import assert from 'node:assert/strict';
import { before, test } from 'node:test';

import { create, newObject, ok, query, refused, saveObject, unique } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';
import { atOnce, until } from '../../support/concurrency.mjs';
import { Random, seedsOr } from '../../support/random.mjs';
import { createMany, csvOf, importFile, lookup, optionsOf, times, valuesOf } from '../../support/records.mjs';

const maxImport = 1_000_000;
const upsertBy = (matchFields) => ({ writeMode: 'upsert', matchFields });
const outcomesOf = ({ results }) => results.map(({ action, code }) => code ?? action);

const goods = { name: { type: 'text', label: 'Article' }, price: 'number', due: 'date', extra: 'json' };
const clean = [
  { name: 'Café', price: 1234.56, due: '2024-03-04', extra: null },
  { name: 'Tea', price: 1.5, due: '2024-03-25', extra: null },
];
const german = 'name;price;due\r\nCafé;1.234,56;04.03.2024\r\nTea;1,5;25.03.2024\r\n';
const spellings = {
  'semicolons and decimal commas': german,
  'Windows-1252': Buffer.from(german, 'latin1'),
  'UTF-16 and tabs': Buffer.from(`\ufeff${german.replaceAll(';', '\t')}`, 'utf16le'),
  'a title, labels and blank lines':
    '\ufeffPrices\n\nARTICLE,Price,Due\nCafé,"$1,234.56",3/4/2024\n\n,,\nTea,1.5,3/25/2024',
  'a repeated header, and a final Ctrl-Z': `${german.replace('Tea', '\ufeffname;price;due\r\nTea')}\x1a`,
  'a JSON array': JSON.stringify(clean),
  'JSON Lines': clean.map((row) => JSON.stringify(row)).join('\n'),
};

// A file, its options, and what the refusal must mention.
const refusals = [
  ['name,due\na,03/04/2024', {}, /dateOrder/],
  ['name,due\na,15.01.25\nb,29.02.25', {}, /29\.02\.25.*dateOrder/],
  ['name\na', upsertBy('id'), /no column for the match field 'id'/],
  ['name;price\na;1.234', {}, /decimalSeparator/],
  ['name,price\n"a,1\nb,2', {}, /quote/],
  ['name\na', { writeMode: 'merge' }, /writeMode/],
  ['name\na', upsertBy('nobody'), /nobody/],
  ['name\na', { createMissingOptions: true }, /createMissingOptions/],
];

/** Rows that repeat each other's keys, names and unique values, refer to each other, and are at times wrong. */
function tangledRows(random, count) {
  const among = (prefix, share) => `${prefix}${random.below(count * share)}`;
  const rarely = (probability, value) => (random.chance(probability) ? value : '');
  return times(count, () => ({
    key: rarely(0.97, among('k', 1)),
    name: among('n', 2),
    code: rarely(0.5, among('c', 1)),
    amount: rarely(0.03, 'many') || random.below(105),
    boss: rarely(0.15, among('n', 2)),
  }));
}

onEachStore((store) => {
  const cluster = useCluster(store, { replicas: 2, 'max-import': maxImport, 'max-body': 100_000 });

  before(() => ok(saveObject(cluster.root, 'goods', goods)));

  for (const [title, file] of Object.entries(spellings)) {
    test(`a raw file with ${title} gives the clean rows`, async () => {
      const { results } = await ok(importFile(cluster.root, 'goods', file));
      const where = { id: { $in: results.map(({ id }) => id ?? '') } };
      const records = await query(cluster.root, 'goods', {
        where,
        fields: Object.keys(goods),
        orderBy: [{ field: 'name' }],
      });
      assert.deepEqual([results.length, records], [2, clean]);
    });
  }

  test('what could be misread is refused with its cause, as a file or as a row', async () => {
    const { root } = cluster;
    for (const [file, options, cause] of refusals) {
      assert.match((await ok(importFile(root, 'goods', file, options), 400)).error, cause);
    }
    await refused(importFile(root, 'nothing', 'name\na'), 404, 'OBJECT_NOT_FOUND');
    const file = 'name,due,extra,nobody\na,7\nb,,,x\nc,,,,surplus\nd\0\ne,03/04/2024,"{""a"":[1]}"';
    for (const dryRun of [true, false]) {
      const { results } = await ok(importFile(root, 'goods', file, { dateOrder: 'dmy', dryRun }));
      assert.deepEqual(outcomesOf({ results }).slice(0, 3), ['invalid_date', 'INVALID_FIELD', 'INVALID_ROW']);
      assert.deepEqual([results[3].field, results[4].action], ['name', 'created']);
    }
    assert.deepEqual(await query(root, 'goods', { where: { name: 'e' }, fields: ['due', 'extra'] }), [
      { due: '2024-04-03', extra: { a: [1] } },
    ]);
  });

  test('a raw file is bound by --max-import, and neither by --max-body nor by its rows', async () => {
    const { root, database } = cluster;
    const name = await newObject(root, { code: { type: 'text', unique: true } });
    const rows = times(6000, (index) => ({ code: `a rather long code ${index % 1000 === 999 ? 0 : index}` }));
    const { results, created, errors } = await ok(importFile(root, name, csvOf(rows)));
    assert.deepEqual([created, errors, await database.count(name)], [5994, 6, 5994]);
    assert.deepEqual(
      results.map(({ row, code }) => [row, code]),
      times(6000, (index) => [index + 1, index % 1000 === 999 ? 'UNIQUE_VIOLATION' : undefined]),
    );
    const { text } = await refused(
      importFile(root, name, 'code\n'.padEnd(maxImport + 1, 'x\n')),
      413,
      'PAYLOAD_TOO_LARGE',
    );
    assert.match(text, /--max-import/);
  });

  test('an upsert updates the key that its own file has created, in the order of the file', async () => {
    const { root } = cluster;
    const name = await newObject(root, { key: 'number', last: 'number' });
    const keyOf = (index) => (index < 5 ? 0 : index % 700);
    const rows = times(2100, (index) => ({ key: `${keyOf(index)}${index % 3 ? '' : '.0'}`, last: index }));
    const { created, updated } = await ok(importFile(root, name, csvOf(rows), upsertBy('key')));
    assert.deepEqual([created, updated], [700, 1400]);
    assert.deepEqual(await valuesOf(root, name, 'last', 'key'), { ...times(700, (key) => 1400 + key) });
  });

  test('an upsert creates no record that would not keep its key', async () => {
    const { root } = cluster;
    const name = await newObject(root, { no: 'autonumber', note: 'text' });
    const file = 'no,note\n0002,first\n0001,second';
    const { results } = await ok(importFile(root, name, file, upsertBy('no')));
    assert.deepEqual(
      results.map(({ action, field }) => [action, field]),
      times(2, () => ['failed', 'no']),
    );
    await ok(importFile(root, name, file, { ...upsertBy('no'), treatAsHistorical: true }));
    assert.deepEqual(await valuesOf(root, name, 'no', 'note'), { first: '0002', second: '0001' });
  });

  test('a row whose unique value or id is stored already fails alone', async () => {
    const { root } = cluster;
    const name = await newObject(root, { code: { type: 'text', unique: true }, no: 'autonumber' });
    await create(root, name, { id: 'x', code: 'taken' });
    const report = await ok(importFile(root, name, 'id,code\n,a\n,taken\nx,b\n,a\n,b'));
    assert.deepEqual(outcomesOf(report), ['created', ...times(3, () => 'UNIQUE_VIOLATION'), 'created']);
    assert.deepEqual(await valuesOf(root, name, 'no', 'code'), { taken: '0001', a: '0002', b: '0003' });
  });

  test('a unique value that rows hand on or contend for goes as the order of the file has it', async () => {
    const name = await newObject(cluster.root, { key: 'text', code: { type: 'text', unique: true } });
    const file = 'key,code\na,1\na,2\nb,1\nc,3\nc,4\nd,4';
    const expected = ['created', 'updated', 'created', 'created', 'updated', 'UNIQUE_VIOLATION'];
    for (const dryRun of [true, false]) {
      const report = await ok(importFile(cluster.root, name, file, { ...upsertBy('key'), dryRun }));
      assert.deepEqual(outcomesOf(report), expected);
    }
  });

  test('the last row of a key wins, even if an earlier one refers to a later row', async () => {
    const { root } = cluster;
    const name = unique('staff');
    await ok(saveObject(root, name, { name: 'text', rank: 'number', boss: lookup(name) }));
    await ok(importFile(root, name, 'name,rank,boss\nAnn,1,Bo\nAnn,2,\nBo,3,', upsertBy('name')));
    assert.deepEqual(await valuesOf(root, name, 'rank', 'name'), { Ann: 2, Bo: 3 });
  });

  test('concurrent upserts of the same unique keys create each once, and fail no row', async () => {
    const { root, peer } = cluster;
    const name = await newObject(root, { key: { type: 'text', unique: true } });
    const rows = times(1500, (index) => ({ key: `k${index}` }));
    const [a, b] = await atOnce(2, (side) => ok(importFile(side ? peer : root, name, csvOf(rows), upsertBy('key'))));
    assert.deepEqual([a.created + b.created, a.updated + b.updated, a.errors + b.errors], [1500, 1500, 0]);
  });

  test('rows may refer to later rows of their file, by name or id', async () => {
    const { root } = cluster;
    const name = unique('staff');
    await ok(saveObject(root, name, { name: 'text', boss: lookup(name), pals: lookup(name, { multiple: true }) }));
    const bossOf = (index) => (index === 1499 ? null : index < 20 ? index + 1 : 1499);
    const rows = times(1500, (index) => ({
      id: `i${index}`,
      name: `n${index}`,
      boss: bossOf(index) && `${'in'[index % 2]}${bossOf(index)}`,
      pals: index === 0 ? 'n1200;i30' : '',
    }));
    const orphans = 'x,X,nobody,\ny,Y,X,\n';
    for (const dryRun of [true, false]) {
      const report = await ok(importFile(root, name, csvOf(rows) + orphans, { dryRun }));
      assert.deepEqual(outcomesOf(report), [
        ...rows.map(() => 'created'),
        'reference_not_found',
        'reference_not_found',
      ]);
    }
    const bosses = rows.map(({ id }, index) => [id, bossOf(index) && `i${bossOf(index)}`]);
    assert.deepEqual(await valuesOf(root, name, 'boss'), Object.fromEntries(bosses));
    assert.deepEqual((await valuesOf(root, name, 'pals')).i0, ['i1200', 'i30']);
  });

  for (const seed of seedsOr(1)) {
    for (const writeMode of ['insert', 'update', 'upsert']) {
      test(`a dry run foretells the real ${writeMode} row by row, seed ${seed}`, async () => {
        const { root } = cluster;
        const name = unique('staff');
        await ok(
          saveObject(root, name, {
            key: 'text',
            name: 'text',
            code: { type: 'text', unique: true },
            amount: { type: 'number', max: 100 },
            boss: lookup(name),
          }),
        );
        await createMany(
          root,
          name,
          times(400, (index) => ({ key: `k${index % 390}`, name: `n${index}`, code: `c${index}` })),
        );
        const rows = tangledRows(new Random(seed), 2300);
        const send = (dryRun) => ok(importFile(root, name, csvOf(rows), { writeMode, matchFields: 'key', dryRun }));
        const records = () => query(root, name, { orderBy: [{ field: 'id' }] });
        const earlier = await records();
        const foretold = outcomesOf(await send(true));
        assert.deepEqual(await records(), earlier);
        const report = await send(false);
        const real = outcomesOf(report);
        const surprises = rows
          .map((row, index) => ({ index, ...row, foretold: foretold[index], real: real[index] }))
          .filter((row) => row.foretold !== row.real);
        assert.deepEqual(surprises.slice(0, 5), []);
        assert.ok(new Set(real).size >= 5, [...new Set(real)].join());
        assert.equal((await records()).length, earlier.length + report.created);
      });
    }
  }

  test('a metadata change lands in the middle of a long import, whose later rows obey it', async () => {
    const { root, peer } = cluster;
    const name = await newObject(root, { rank: 'number' });
    const total = 40_000;
    const importing = ok(importFile(root, name, csvOf(times(total, (rank) => ({ rank })))));
    await until(async () => (await query(peer, name, { limit: 1 })).length > 0);
    const [option] = optionsOf({ late: 'Late' }); // An option's default is for new rows only.
    await ok(
      saveObject(peer, name, { rank: 'text', era: { type: 'select', options: [{ ...option, default: true }] } }),
    );
    assert.equal((await importing).created, total);
    const groups = await query(peer, name, {
      groupBy: ['era'],
      aggregations: [{ function: 'count_distinct', field: 'rank', alias: 'n' }],
    });
    assert.deepEqual(
      groups.map(({ era }) => era),
      ['late', null],
    );
    assert.equal(groups[0].n + groups[1].n, total);
    assert.equal((await create(root, name, { rank: 'first' })).rank, 'first');
  });
});
