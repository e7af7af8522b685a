// How an import finds the records that its rows refer to: by any unique field, and in circles.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { newObject, ok, query, saveObject, unique } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';
import {
  createMany,
  csvOf,
  exportFile,
  importFile,
  lookup,
  times,
  userWith,
  valuesOf,
} from '../../support/records.mjs';

const outcomesOf = ({ results }) => results.map(({ action, code }) => code ?? action);

onEachStore((store) => {
  const cluster = useCluster(store);

  async function newStaff(boss = {}, rest = {}) {
    const name = unique('staff');
    const fields = { name: 'text', rank: { type: 'number', max: 9 }, boss: lookup(name, boss), pal: lookup(name) };
    await ok(saveObject(cluster.root, name, fields, rest));
    return name;
  }

  async function linksOf(object, field = 'boss') {
    const records = await query(cluster.root, object);
    const names = Object.fromEntries(records.map(({ id, name }) => [id, name]));
    return Object.fromEntries(records.map((record) => [record.name, names[record[field]]]));
  }

  test('a link is found by any unique field that the caller may read', async () => {
    const { root } = cluster;
    const unique = (type) => ({ type, unique: true });
    const part = await newObject(root, { name: 'text', sku: unique('text'), ean: unique('number'), note: 'text' });
    await createMany(root, part, [
      { id: 'a', name: 'Red, dark', sku: 'S-1', ean: 400, note: 'first' },
      { id: 'b', name: 'Blue' },
    ]);
    const line = await newObject(root, { name: 'text', parts: lookup(part, { multiple: true }) });
    const file = 'name,parts\nsku,S-1\nean,400\nnames,"""Red, dark"",Blue"\nnote,first';
    assert.equal(outcomesOf(await ok(importFile(root, line, file))).at(-1), 'reference_not_found');
    assert.deepEqual(await valuesOf(root, line, 'parts', 'name'), { sku: ['a'], ean: ['a'], names: ['a', 'b'] });

    const rights = { [part]: { allowRead: true }, [line]: { allowRead: true, allowCreate: true } };
    const user = await userWith(root, rights, { [`${part}.sku`]: { readable: false } });
    const report = await ok(importFile(user, line, 'parts\nS-1\n400'));
    assert.deepEqual(outcomesOf(report), ['reference_not_found', 'created']);
  });

  test('records that refer to each other import, and come back from an export', async () => {
    const { root } = cluster;
    const name = await newStaff({ required: true });
    const file = 'name,boss,pal\nEd,Cy,\nAnn,Bo,Cy\nBo,Ann,\nCy,Di,Gus\nDi,Cy,\nGus,Gus,Hal\nHal,Gus,';
    for (const dryRun of [true, false]) {
      assert.deepEqual(
        outcomesOf(await ok(importFile(root, name, file, { dryRun }))),
        times(7, () => 'created'),
      );
    }
    const bosses = { Ed: 'Cy', Ann: 'Bo', Bo: 'Ann', Cy: 'Di', Di: 'Cy', Gus: 'Gus', Hal: 'Gus' };
    assert.deepEqual(await linksOf(name), bosses);
    for (const format of ['csv', 'json', 'xlsx']) {
      const copy = await newStaff();
      await ok(importFile(root, copy, (await exportFile(root, name, { format })).bytes));
      assert.deepEqual([await linksOf(copy), await linksOf(copy, 'pal')], [bosses, await linksOf(name, 'pal')]);
    }
  });

  test('a circle is written whole or not at all', async () => {
    const name = await newStaff();
    const file = 'name,rank,boss\nAnn,1,Bo\nBo,99,Ann\nCy,1,Di\nDi,1,Cy\nEd,1,Ann';
    for (const dryRun of [true, false]) {
      const outcomes = outcomesOf(await ok(importFile(cluster.root, name, file, { dryRun })));
      assert.deepEqual(outcomes, ['reference_not_found', 'max_value', 'created', 'created', 'reference_not_found']);
    }
    assert.deepEqual(await linksOf(name), { Cy: 'Di', Di: 'Cy' });
  });

  test('a circle may be longer than a chunk, and the last row of a key in it wins', async () => {
    const name = await newStaff();
    const rows = times(2600, (index) => ({ name: `n${index}`, rank: 1, boss: `n${(index + 1) % 2600}` }));
    const options = { writeMode: 'upsert', matchFields: 'name' };
    const { created, updated } = await ok(importFile(cluster.root, name, `${csvOf(rows)}n7,2,\n`, options));
    assert.deepEqual([created, updated], [2600, 1]);
    assert.deepEqual(await query(cluster.root, name, { where: { rank: 2 }, fields: ['name'] }), [{ name: 'n7' }]);
  });
});
