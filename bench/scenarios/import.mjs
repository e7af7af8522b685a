// A CSV file of orders, sent as the raw body. Each has a unique code, a customer given by name, and an option's label.
import assert from 'node:assert/strict';

import { ok, query, saveObject } from '../../tests/support/api.mjs';
import { startCluster } from '../../tests/support/cluster.mjs';
import { newDatabase } from '../../tests/support/database.mjs';
import { createMany, csvOf, importFile, lookup, optionsOf, times } from '../../tests/support/records.mjs';
import { withScope } from '../../tests/support/scope.mjs';
import { interleave } from '../load.mjs';
import { peakMegabytes } from '../memory.mjs';

const [few, many] = [10_000, 100_000];
const customers = 1000;
const stages = optionsOf({ open: 'Open', paid: 'Paid in full', sent: 'Shipped' });
const fields = {
  code: { type: 'text', unique: true, required: true },
  customer: lookup('customer'),
  stage: { type: 'select', options: stages },
  amount: { type: 'currency', scale: 2 },
  due: 'date',
  note: 'text',
};

const centsOf = (index) => (index * 37) % 100_000;

const orderAt = (index) => ({
  code: `ORD-${index}`,
  customer: `Customer ${index % customers}`,
  stage: stages[index % stages.length].label,
  amount: centsOf(index) / 100,
  due: new Date(Date.UTC(2024, 0, 1 + (index % 365))).toISOString().slice(0, 10),
  note: `Leave parcel ${index} at the door`,
});

async function assertStored(root, count) {
  const aggregations = [
    ...['code', 'customer', 'stage'].map((field) => ({ function: 'count_distinct', field, alias: field })),
    { function: 'sum', field: 'amount', alias: 'amount' },
  ];
  const amount = times(count, centsOf).reduce((sum, cents) => sum + cents) / 100;
  assert.deepEqual(await query(root, 'purchase', { aggregations }), [
    { code: count, customer: customers, stage: stages.length, amount },
  ]);
}

/** One import, by a new server into a new database. */
const importOnce = (store, postgres, count) =>
  withScope(async (scope) => {
    const { root } = await startCluster(scope, await newDatabase(store, postgres.url), { bus: null });
    await ok(saveObject(root, 'customer', { name: 'text' }));
    await ok(saveObject(root, 'purchase', fields));
    await createMany(
      root,
      'customer',
      times(customers, (index) => ({ name: `Customer ${index}` })),
    );
    const file = Buffer.from(csvOf(times(count, orderAt)));

    const start = performance.now();
    const { created, results } = await ok(importFile(root, 'purchase', file));
    const seconds = (performance.now() - start) / 1000;
    const megabytes = peakMegabytes(root.server);
    assert.deepEqual([created, results.length], [count, count]);
    await assertStored(root, count);
    return { seconds, megabytes };
  });

export async function measure({ postgres, repeats }) {
  const figures = [];
  for (const [store, label, atLeast] of [
    ['postgres', 'PostgreSQL', 20_000],
    ['sqlite', 'SQLite'],
  ]) {
    const { small, large } = await interleave(repeats, {
      small: () => importOnce(store, postgres, few),
      large: () => importOnce(store, postgres, many),
    });
    figures.push(
      { name: `10,000 rows on ${label}`, unit: '/s', samples: small.map(({ seconds }) => few / seconds) },
      { name: `100,000 rows on ${label}`, unit: '/s', samples: large.map(({ seconds }) => many / seconds), atLeast },
      {
        name: '  time, against 10,000 rows',
        unit: 'x',
        samples: large.map(({ seconds }, run) => seconds / small[run].seconds),
        under: 12,
      },
      { name: '  peak resident memory', unit: 'MB', samples: large.map(({ megabytes }) => megabytes) },
    );
  }
  return figures;
}
