// No group, label, total or error of a dataset query shows what its caller may not read.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { allow, policy, share } from '../../support/access.mjs';
import { ask, cells, dataset, derived } from '../../support/analytics.mjs';
import { create, newObject, newUser, ok, refused, saveObject, unique } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';
import { newHook, pure } from '../../support/logic.mjs';
import { lookup, userWith } from '../../support/records.mjs';

const read = { allowRead: true };
const hide = (...paths) => Object.fromEntries(paths.map((path) => [path, { readable: false, editable: false }]));

/** Three deals, each with a firm in a region. Firms are private. */
async function newWorld(root) {
  const region = await newObject(root, { name: 'text' });
  const firm = await newObject(
    root,
    { name: 'text', worth: 'number', region: lookup(region) },
    { sharingModel: 'private' },
  );
  const deal = await newObject(root, { amount: 'number', margin: 'number', day: 'date', firm: lookup(firm) });
  for (const [index, name] of ['Ant', 'Bee', 'Cat'].entries()) {
    const { id } = await create(root, region, { name: `${name} land` });
    await create(root, firm, { id: `f${index}`, name, worth: 100 * 2 ** index, region: id });
    await create(root, deal, { amount: 2 ** index, margin: index, firm: `f${index}` });
  }
  const measures = {
    amount: 'sum amount',
    worth: 'sum firm.worth',
    margin: 'max margin',
    rich: { aggregate: 'count', filter: { margin: { $gt: 1 } } },
    rate: derived('ratio', 'margin', 'amount'),
  };
  const source = dataset(deal, { land: 'firm.region.name' }, measures, { include: ['firm.region'] });
  return {
    region,
    firm,
    deal,
    source,
    all: { [region]: read, [firm]: { ...read, viewAllRecords: true }, [deal]: read },
  };
}

onEachStore((store) => {
  const cluster = useCluster(store, { replicas: 2 });

  test('a related record that is hidden counts as absent, at every depth, until it is shared', async () => {
    const { root, servers } = cluster;
    const { region, firm, deal, source } = await newWorld(root);
    const user = (await newUser(root)).on(servers[1]);
    const rowLevelSecurity = [policy(region, 'select', "name != 'Bee land'")];
    await allow(root, user, { [region]: read, [firm]: read, [deal]: read }, { rowLevelSecurity });
    const selection = {
      dimensions: ['firm', 'land'],
      measures: ['amount', 'worth'],
      order: { firm: 'desc' },
      totals: { groupings: [[]] },
    };
    assert.doesNotMatch((await ask(user, source, selection)).text, /Ant|Bee|Cat/);

    for (const id of ['f0', 'f1']) await ok(share(root, firm, id, user));
    const { rows, totals } = await ok(ask(user, source, selection));
    assert.deepEqual(rows.map(Object.values), [
      ['Bee', null, 2, 200],
      ['Ant', 'Ant land', 1, 100],
      ['f2', null, 4, 0],
    ]);
    assert.deepEqual(totals[0].rows, [{ amount: 7, worth: 300 }]);
    const probes = [
      [{ 'firm.name': 'Cat' }, 0],
      [{ 'firm.worth': { $gt: 0 } }, 3],
      [{ 'firm.name': null }, 4],
      [{ land: 'Bee land' }, 0],
      [{ land: { $ne: 'Bee land' } }, 7],
      [{ land: null }, 6],
    ];
    for (const [runtimeFilter, amount] of probes) {
      assert.deepEqual(
        await cells(user, source, { measures: ['amount'], runtimeFilter }),
        [[amount]],
        JSON.stringify(runtimeFilter),
      );
    }
  });

  test('details take the access of their master, three lookups deep and inside a nested filter', async () => {
    const { root } = cluster;
    const master = await newObject(root, { name: 'text' }, { sharingModel: 'private' });
    const detail = unique('detail');
    const fields = { name: 'text', master: { type: 'master_detail', reference: master }, up: lookup(detail) };
    await ok(saveObject(root, detail, fields, { sharingModel: 'controlled_by_parent' }));
    for (const id of ['open', 'shut']) {
      await create(root, master, { id });
      await create(root, detail, { id, name: id, master: id });
      await ok(root.patch(`/data/${detail}/${id}`, { up: id }));
    }
    await create(root, detail, { name: 'across', master: 'open', up: 'shut' });
    const user = await userWith(root, { [master]: read, [detail]: read });
    await ok(share(root, master, 'open', user));
    const far = 'up.up.up.name';
    const isOpen = {
      aggregate: 'count',
      filter: { $or: [{ $not: { $or: [{ [far]: null }, { name: 'x' }] } }, { name: 'y' }] },
    };
    const source = dataset(detail, { far }, { rows: 'count', is_open: isOpen }, { include: ['up.up.up'] });
    assert.deepEqual(await cells(user, source, { dimensions: ['far'], measures: ['rows', 'is_open'] }), [
      ['open', 1, 1],
      [null, 1, 0],
    ]);
  });

  test('a hidden field is refused wherever it is used, and is no title', async () => {
    const { root } = cluster;
    const { firm, deal, source, all } = await newWorld(root);
    const user = await userWith(
      root,
      all,
      hide(`${deal}.margin`, `${deal}.day`, `${firm}.name`, `${firm}.worth`, `${firm}.region`),
    );
    const uses = [
      ...['margin', 'rich', 'rate', 'worth'].map((name) => ({ measures: [name] })),
      ...['margin', 'land', 'firm.name'].map((name) => ({ dimensions: [name] })),
      ...[{ margin: 'not a number' }, { land: null }, { amount: { $gt: { $field: 'margin' } } }].map(
        (runtimeFilter) => ({ runtimeFilter }),
      ),
      { timeDimensions: [{ dimension: 'day', dateRange: 'today' }] },
    ];
    for (const use of uses)
      await refused(ask(user, source, { measures: ['amount'], ...use }), 403, 'PERMISSION_DENIED');
    await refused(ask(user, { ...source, filter: { margin: 1 } }, { measures: ['amount'] }), 403, 'PERMISSION_DENIED');
    const byFirm = { dimensions: ['firm'], measures: ['amount'] };
    assert.deepEqual(await cells(user, source, byFirm), [
      ['f0', 1],
      ['f1', 2],
      ['f2', 4],
    ]);
  });

  test('an object needs the right to read it and an API that lists it, and a secret is never a group', async () => {
    const { root } = cluster;
    const { deal, source } = await newWorld(root);
    const user = await newUser(root);
    const byFirm = { dimensions: ['firm'], measures: ['amount'], limit: 1 };
    await refused(ask(user, source, byFirm), 403, 'PERMISSION_DENIED');
    await allow(root, user, { [deal]: read });
    assert.deepEqual(await cells(user, source, byFirm), [['f0', 1]]);
    await refused(ask(user, source, { measures: ['worth'] }), 403, 'PERMISSION_DENIED');

    const count = (object, dimensions) =>
      ask(root, dataset(object, {}, { rows: 'count' }), { dimensions, measures: ['rows'] });
    const withFlags = (enable) => newObject(root, { name: 'text' }, { enable });
    await refused(count(await withFlags({ apiEnabled: false })), 404, 'OBJECT_API_DISABLED');
    await refused(count(await withFlags({ apiMethods: ['get'] })), 405, 'OBJECT_API_METHOD_NOT_ALLOWED');
    await refused(count(await newObject(root, { key: 'secret' }), ['key']), 400, 'INVALID_FIELD');
  });

  test('a beforeFind hook can refuse the read of an object that is only joined, filtered by or named', async () => {
    const { root } = cluster;
    const { firm, source } = await newWorld(root);
    await newHook(root, firm, 'beforeFind', pure("throw new Error('Closed for audit');"));
    assert.deepEqual(await cells(root, source, { measures: ['amount'] }), [[7]]);
    for (const use of [{ measures: ['worth'] }, { dimensions: ['firm'] }, { runtimeFilter: { land: 'x' } }]) {
      assert.match((await ask(root, source, { measures: ['amount'], ...use })).text, /Closed for audit/);
    }
  });
});
