// Formulas work in decimals, a double's noise is not stored, and a sum of money is exact or refused.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import * as flows from '../../conformance/flows.mjs';
import { ask, dataset, derived } from '../../support/analytics.mjs';
import { create, newObject, ok, query, refused, saveObject, unique } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';
import { formula, newAction, newHook, pure } from '../../support/logic.mjs';
import { importFile, lookup, summary } from '../../support/records.mjs';

// An expression, `a`, `b`, the result, and the formula's scale.
const formulas = [
  ['record.a * record.b', 1.1, 3, 3.3],
  ['record.a * record.b', 2.675, 3, 8.03, 2],
  ['record.a * record.b', -2.675, 3, -8.03, 2],
  ['record.a + record.b', 0.1, 0.2, 0.3],
  ['record.a - record.b', 100.1, 100, 0.1],
  ['record.a / record.b', 0.3, 0.1, 3],
  ['record.a / record.b', 1, 3, 1 / 3],
  ['record.a / record.b * record.b', 1, 3, 1],
  ['record.a / record.b', 1, 0, null],
  ['record.a % record.b', 0.3, 0.1, 0],
  ['record.a % record.b', -1e300, 7, -1],
  ['record.a + record.b == 0.3', 0.1, 0.2, true],
  ['floor(record.a * record.b)', 4.35, 100, 435],
  ['abs(-(record.a + record.b)) - record.a', 900000000000000, 0.01, 0.01],
  ['record.a + record.b > record.a', 900000000000000, 0.01, true],
  ['string(record.a + record.b)', 900000000000000, 0.01, '900000000000000.01'],
  ['record.a + record.b', 1e300, 1e-300, 1e300],
  ['record.a * record.b', 1e300, 1e300, null],
];

// A field, what a script works out for it, and what is stored.
const noise = [
  [{ type: 'number', scale: 2 }, '1.1 * 3', 3.3],
  [{ type: 'currency', scale: 2 }, '1000000.1 - 1000000', 0.1],
  [{ type: 'currency', scale: 2 }, '0.1 + 0.2 - 0.3', 0],
  [{ type: 'currency', scale: 2 }, 'Array(1000).fill(0.1).reduce((a, b) => a + b)', 100],
  [{ type: 'number', scale: 0 }, '4.35 * 100', 435],
  [{ type: 'currency' }, '1.1 * 3', 3.3],
  [{ type: 'number', max: 0.3 }, '0.1 + 0.2', 0.3],
  [{ type: 'number' }, '100.1 - 100', 0.1],
  [{ type: 'number' }, '1 / 3', 1 / 3],
  [{ type: 'number' }, '2 ** 53 - 1', 2 ** 53 - 1],
];

onEachStore((store) => {
  const cluster = useCluster(store);

  test('formulas use decimal arithmetic', async () => {
    const fields = formulas.map(([source, , , , scale], index) => [`f${index}`, { ...formula(source), scale }]);
    const object = await newObject(cluster.root, { a: 'number', b: 'number', ...Object.fromEntries(fields) });
    for (const [index, [source, a, b, result]] of formulas.entries()) {
      assert.equal((await create(cluster.root, object, { a, b }))[`f${index}`], result, `${source} of ${a}, ${b}`);
    }
  });

  test("a double's noise from a hook or from ctx.api is not stored", async () => {
    const { root } = cluster;
    const fields = Object.fromEntries(noise.map(([field], index) => [`n${index}`, field]));
    const values = `{ ${noise.map(([, source], index) => `n${index}: ${source}`).join(', ')} }`;
    const [hooked, called] = [await newObject(root, fields), await newObject(root, fields)];
    await newHook(root, hooked, 'beforeInsert', pure(`return ${values};`));
    await create(root, hooked, {});
    await ok(root.post(await newAction(root, `await ctx.api.object('${called}').insert(${values});`), {}));
    for (const object of [hooked, called]) {
      const [record] = await query(root, object, { fields: Object.keys(fields) });
      assert.deepEqual(
        Object.values(record),
        noise.map(([, , stored]) => stored),
      );
    }
  });

  test("a double's noise from a flow is not stored", async () => {
    const { root } = cluster;
    const object = await newObject(root, { plain: 'number', scaled: { type: 'number', scale: 2 } });
    const step = flows.create('make', object, { plain: '{price * 3}', scaled: '{price * 3}' });
    const flow = flows.definition({
      variables: [{ name: 'price', type: 'number', isInput: true }],
      ...flows.line([step]),
    });
    await ok(root.put(`/meta/flow/${flow.name}`, flow));
    await flows.run(root, flow.name, { price: 1.1 });
    assert.deepEqual(await query(root, object, { fields: ['plain', 'scaled'] }), [{ plain: 3.3, scaled: 3.3 }]);
  });

  test('digits that are meant are kept or refused, also where a hook runs', async () => {
    const { root } = cluster;
    const object = await newObject(root, { plain: 'number', scaled: { type: 'number', scale: 2 } });
    await newHook(root, object, 'beforeInsert', pure('ctx.input.scaled ??= 1;'));
    assert.equal((await create(root, object, { plain: 0.1 + 0.2 })).plain, 0.1 + 0.2);
    for (const scaled of [1 / 3, 1.005, 1.00000001, 1234567890123.451]) {
      await refused(root.post(`/data/${object}`, { scaled }), 400, 'VALIDATION_FAILED');
    }
  });

  test('a summary of money is exact, or the write is refused', async () => {
    const { root } = cluster;
    const [parent, child] = [unique('parent'), unique('child')];
    await ok(saveObject(root, parent, { total: summary(child, 'sum', 'amount') }));
    await ok(saveObject(root, child, { parent: lookup(parent), amount: 'currency' }));
    const [large, small] = [await create(root, parent, {}), await create(root, parent, {})];
    await create(root, child, { parent: large.id, amount: 900000000000000 });
    const cent = { parent: large.id, amount: 0.01 };
    const { body } = await refused(root.post(`/data/${child}`, cent), 400, 'VALIDATION_FAILED');
    assert.match(JSON.stringify(body), /total' would have more digits/);
    const imported = await ok(importFile(root, child, `parent,amount\n${large.id},0.01\n${large.id},1\n`));
    assert.deepEqual([imported.created, imported.errors], [1, 1]);
    for (const amount of [100 / 3, 1000]) await create(root, child, { parent: small.id, amount });
    assert.deepEqual(
      (await query(root, parent)).map(({ total }) => total),
      [900000000000001, 1033.3333333333333],
    );

    await ok(saveObject(root, parent, { name: 'text' }));
    await create(root, child, cent);
    await refused(saveObject(root, parent, { total: summary(child, 'sum', 'amount') }), 422, 'INVALID_METADATA');
  });

  test('a dataset takes a joined record once, and derives in decimals', async () => {
    const { root } = cluster;
    const company = await newObject(root, { revenue: 'currency' });
    const ticket = await newObject(root, { company: lookup(company), kind: 'text' });
    for (const [revenue, kinds] of [
      [1.1, 'aab'],
      [1.1, 'aa'],
      [0.8, 'b'],
      [null, 'a'],
    ]) {
      const { id } = await create(root, company, { revenue });
      for (const kind of kinds) await create(root, ticket, { company: id, kind });
    }
    const measures = {
      total: 'sum company.revenue',
      mean: 'avg company.revenue',
      firms: 'count company.revenue',
      rows: 'count',
      times: derived('product', 'total', 'rows'),
    };
    const source = dataset(ticket, { kind: 'kind' }, measures, { include: ['company'] });
    const reply = await ok(
      ask(root, source, { dimensions: ['kind'], measures: Object.keys(measures), totals: { groupings: [[]] } }),
    );
    assert.deepEqual([...reply.rows, ...reply.totals[0].rows].map(Object.values), [
      ['a', 2.2, 1.1, 2, 5, 11],
      ['b', 1.9, 0.95, 2, 2, 3.8],
      [3, 1, 3, 7, 21],
    ]);
  });
});
