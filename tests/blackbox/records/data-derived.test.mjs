// Summaries and autonumbers stay right by every way of writing, on any replica.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { create, newObject, ok, query, refused, saveObject, unique } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';
import { atOnce, hammerDuring, until } from '../../support/concurrency.mjs';
import { Random, seedsOr } from '../../support/random.mjs';
import {
  awaitJob,
  createMany,
  csvOf,
  importFile,
  lookup,
  startJob,
  summary,
  times,
  valuesOf,
} from '../../support/records.mjs';

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** Two regions, four orders that belong to them, and no lines yet. An order sums its lines, and a region its orders. */
async function newFamily(root) {
  const [region, order, line] = ['region', 'order', 'line'].map(unique);
  const lineFields = {
    amount: 'currency',
    paid: 'boolean',
    order: lookup(order),
    batch: lookup(region, { deleteBehavior: 'cascade' }),
  };
  const orderFields = {
    region: lookup(region),
    lines: summary(line, 'count'),
    total: summary(line, 'sum', 'amount'),
    mean: summary(line, 'avg', 'amount'),
    least: summary(line, 'min', 'amount'),
    most_paid: summary(line, 'max', 'amount', { filter: { paid: true } }),
  };
  await ok(saveObject(root, line, lineFields));
  await ok(saveObject(root, order, orderFields));
  await ok(saveObject(root, region, { total: summary(order, 'sum', 'total') }));
  await createMany(root, region, [{ id: 'r0' }, { id: 'r1' }]);
  await createMany(
    root,
    order,
    times(4, (index) => ({ id: `o${index}`, region: `r${index % 2}` })),
  );
  return { region, order, line, lineFields, orderFields };
}

/** Amounts must be whole, so that plain arithmetic is exact. */
async function assertAddsUp(caller, { region, order, line }, message) {
  const [regions, orders, lines] = await Promise.all([region, order, line].map((name) => query(caller, name)));
  const amountsOf = (rows) => rows.map(({ amount }) => amount).filter((amount) => amount !== null);
  const unlessEmpty = (numbers, reduce) => (numbers.length > 0 ? reduce(...numbers) : null);
  for (const record of orders) {
    const own = lines.filter((row) => row.order === record.id);
    const amounts = amountsOf(own);
    const expected = {
      lines: own.length,
      total: sum(amounts),
      mean: unlessEmpty(amounts, () => sum(amounts) / amounts.length),
      least: unlessEmpty(amounts, Math.min),
      most_paid: unlessEmpty(amountsOf(own.filter(({ paid }) => paid)), Math.max),
    };
    assert.deepEqual({ message, ...record }, { message, ...record, ...expected });
  }
  for (const { id, total } of regions) {
    assert.equal(total, sum(orders.filter((row) => row.region === id).map((row) => row.total)), message);
  }
}

onEachStore((store) => {
  const cluster = useCluster(store, { replicas: 2 });
  const either = (index) => (index % 2 ? cluster.peer : cluster.root);

  test('summaries, and theirs, follow every kind of write', async () => {
    const { root, peer } = cluster;
    const family = await newFamily(root);
    const { region, order, line } = family;
    const post = (route, body) => root.post(`/data/${line}/${route}`, body);
    const rows = times(1200, (index) => ({
      id: `l${index}`,
      order: `o${index % 4}`,
      amount: index,
      paid: index % 3 === 0,
    }));
    const byId = { writeMode: 'upsert', matchFields: 'id' };
    let jobId;
    for (const write of [
      () => post('createMany', rows.slice(0, 8)),
      () => post('l3/clone'),
      () =>
        post('updateMany', {
          records: [
            { id: 'l0', data: { order: 'o1' } },
            { id: 'l0', data: { order: 'o2' } },
          ],
        }),
      () =>
        post('batch', {
          operation: 'upsert',
          records: [{ id: 'l1', data: { paid: true } }, { data: { order: 'o1' } }],
        }),
      () => post('deleteMany', { ids: ['l2', 'l6'] }),
      () =>
        root.post('/batch', {
          operations: [
            { object: order, data: { region: 'r0' } },
            { object: line, data: { order: { $ref: 0 }, amount: 9 } },
          ],
        }),
      () => importFile(root, line, csvOf(rows), byId),
      async () => {
        const response = await startJob(root, line, 'id,order,amount\nl5,o2,70\nnew,o3,-4', byId);
        await awaitJob(root, (jobId = response.body.jobId));
        return response;
      },
      () => root.post(`/data/import/jobs/${jobId}/undo`),
      () => root.patch(`/data/${order}/o0`, { region: 'r1' }),
      () => importFile(root, order, 'id,region\no1,r0', byId),
      () => root.patch(`/data/${line}/l7`, { order: null }),
      () => root.patch(`/data/${line}/l10`, { batch: 'r1' }),
      () => root.delete(`/data/${region}/r1`),
      () => root.delete(`/data/${order}/o2`),
    ]) {
      const { failed, errors } = await ok(write());
      assert.ok(!failed && !errors, String(write));
      await assertAddsUp(peer, family, String(write));
    }
  });

  for (const seed of seedsOr(1)) {
    test(`summaries are right after concurrent writers on two replicas, seed ${seed}`, async () => {
      const family = await newFamily(cluster.root);
      const { order, line } = family;
      const random = new Random(seed);
      const values = () => ({ order: `o${random.below(4)}`, amount: random.below(100), paid: random.chance(0.5) });
      const shared = () =>
        random.some(
          1,
          4,
          times(8, (index) => `l${index}`),
        );
      await createMany(
        cluster.root,
        line,
        times(8, (index) => ({ id: `l${index}`, ...values() })),
      );
      const writes = [
        async (caller) => caller.delete(`/data/${line}/${(await create(caller, line, values())).id}`),
        (caller) => caller.post(`/data/${line}/createMany`, times(3, values)),
        (caller) => caller.patch(`/data/${line}/${shared()[0]}`, values()),
        (caller) =>
          caller.post(`/data/${line}/updateMany`, { records: shared().map((id) => ({ id, data: values() })) }),
        (caller) => caller.patch(`/data/${order}/o${random.below(4)}`, { region: `r${random.below(2)}` }),
        (caller) =>
          importFile(caller, line, csvOf(shared().map((id) => ({ id, ...values() }))), {
            writeMode: 'update',
            matchFields: 'id',
          }),
      ];
      // A later write would mend a wrong total, so each burst is checked.
      for (let burst = 0; burst < 20; burst++) {
        const replies = await atOnce(8, (index) => ok(random.pick(writes)(either(index))));
        assert.deepEqual(
          replies.filter(({ failed, errors }) => failed || errors),
          [],
        );
        await assertAddsUp(cluster.root, family, `burst ${burst}`);
      }
    });
  }

  test("a summary is exact and read-only, and leaves its record's version alone", async () => {
    const { root } = cluster;
    const { order, line } = await newFamily(root);
    const path = `/data/${order}/o0`;
    const version = (await ok(root.get(path))).record.updated_at;
    await createMany(
      root,
      line,
      [0.1, 0.2].map((amount) => ({ order: 'o0', amount })),
    );
    const { record, droppedFields } = await ok(root.patch(path, { total: 9, expectedVersion: version }));
    assert.deepEqual([record.total, record.mean, droppedFields[0].fields], [0.3, 0.15, ['total']]);
    const clone = (await ok(root.post(`${path}/clone`), 201)).record;
    assert.deepEqual([clone.total, clone.mean], [0, null]);
  });

  test('a summary is filled in when it is added, changed or brought back, and so are those above it', async () => {
    const { root, peer } = cluster;
    const { region, order, line, orderFields } = await newFamily(root);
    await createMany(root, line, [
      { order: 'o0', amount: 2, paid: true },
      { order: 'o0', amount: 5 },
    ]);
    const totals = async (field) => [
      (await valuesOf(peer, order, field)).o0,
      (await valuesOf(peer, region, 'total')).r0,
    ];
    for (const [field, definition, expected] of [
      ['added', summary(line, 'max', 'amount'), [5, 7]],
      ['total', summary(line, 'count'), [2, 2]],
      ['total', summary(line, 'sum', 'amount', { filter: { paid: null } }), [5, 5]],
    ]) {
      await ok(saveObject(root, order, { ...orderFields, [field]: definition }));
      assert.deepEqual(await totals(field), expected);
    }
    await create(root, line, { order: 'o0', amount: 10 });
    await ok(saveObject(root, order, { ...orderFields, added: summary(line, 'max', 'amount') }));
    assert.deepEqual(await totals('added'), [10, 17]);
  });

  test('a summary that is added amid writes misses none', async () => {
    const { root, peer } = cluster;
    const parent = await newObject(root, { name: 'text' });
    const child = await newObject(root, { parent: lookup(parent) });
    await createMany(
      root,
      parent,
      times(50, (index) => ({ id: `p${index}` })),
    );
    let next = 0;
    const add = () => create(peer, child, { parent: `p${next++ % 50}` });
    const children = await hammerDuring([add, add, add], async (results) => {
      await until(() => results.length > 5);
      await ok(saveObject(root, parent, { name: 'text', children: summary(child, 'count') }));
    });
    assert.equal(sum(Object.values(await valuesOf(root, parent, 'children'))), children.length);
  });

  test('a summary of what is not a number, or of itself, is 422 from either side', async () => {
    const { root } = cluster;
    const family = await newFamily(root);
    const { region, order, line, lineFields, orderFields } = family;
    const inOrder = (bad) => [order, { ...orderFields, bad }];
    await ok(saveObject(root, line, { ...lineFields, day: 'date' }));
    for (const [name, fields] of [
      inOrder(summary(line, 'max', 'day')),
      inOrder(summary(line, 'sum', 'nobody')),
      inOrder(summary(line, 'count', 'id', { relationshipField: 'batch' })),
      inOrder(summary(line, 'count', 'id', { filter: { nobody: 1 } })),
      inOrder(summary(line, 'count', 'id', { filter: { day: '{today}' } })),
      [order, { ...orderFields, parent: lookup(order), bad: summary(order, 'sum', 'bad') }],
      [line, { ...lineFields, amount: 'text' }],
      [line, { order: lineFields.order }],
    ]) {
      const { status, body } = await saveObject(root, name, fields);
      assert.deepEqual([fields, status, body.code], [fields, 422, 'INVALID_METADATA']);
    }
    await ok(saveObject(root, region, { best: lookup(line), total: summary(order, 'sum', 'total') }));
    await refused(
      saveObject(root, line, { ...lineFields, amount: summary(region, 'sum', 'total') }),
      422,
      'INVALID_METADATA',
    );
    await create(root, line, { order: 'o0', amount: 3 });
    await assertAddsUp(root, family);
  });

  test('autonumbers have no repeat or gap when creates, bulks and imports meet on two replicas', async () => {
    const name = await newObject(cluster.root, {
      kind: 'text',
      number: { type: 'autonumber', autonumberFormat: '{kind}-{0}' },
    });
    const rows = (count, first) => times(count, (index) => ({ kind: 'ab'[(first + index) % 2] }));
    await atOnce(4, (index) =>
      Promise.all([
        create(either(index), name, rows(1, index)[0]),
        createMany(either(index), name, rows(20, index)),
        ok(importFile(either(index), name, csvOf(rows(1100, index)))),
      ]),
    );
    const expected = ['a', 'b'].flatMap((kind) => times(2 * 1121, (index) => `${kind}-${index + 1}`));
    assert.deepEqual(Object.values(await valuesOf(cluster.root, name, 'number')).sort(), expected.sort());
    const { body } = await refused(cluster.root.post(`/data/${name}`, {}), 400, 'VALIDATION_FAILED');
    assert.equal(body.fields[0].field, 'kind');
  });

  test('a historical import keeps its numbers and dates, and the counter never repeats them', async () => {
    const { root, peer } = cluster;
    const name = await newObject(root, { number: { type: 'autonumber', autonumberFormat: 'N-{000}' } });
    const created = '2001-02-03T04:05:06.000Z';
    const send = (rows, options) => ok(importFile(root, name, `id,number,created_at\n${rows}`, options));
    await send('dry,N-900,', { treatAsHistorical: true, dryRun: true });
    await send(`plain,N-500,${created}`);
    await send(`blank,,\nold,N-002,${created}\nlast,N-041,\nodd,legacy,`, { treatAsHistorical: true });
    const next = (await create(peer, name, { id: 'next' })).number;
    const { blank, ...numbers } = await valuesOf(root, name, 'number');
    assert.deepEqual(numbers, { plain: 'N-001', old: 'N-002', last: 'N-041', odd: 'legacy', next });
    assert.ok(!Object.values(numbers).includes(blank) && next > 'N-041' && next < 'N-500', `${blank}, ${next}`);
    assert.deepEqual(await query(root, name, { where: { created_at: created }, fields: ['id'] }), [{ id: 'old' }]);
  });
});
