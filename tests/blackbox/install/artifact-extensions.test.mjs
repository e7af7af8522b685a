// One package extends another's object, while a replica that hears of nothing keeps serving.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { allow } from '../../support/access.mjs';
import { create, definition, newUser, ok, query, refused, saveObject } from '../../support/api.mjs';
import { artifactWith, install, refusesToInstall } from '../../support/artifacts.mjs';
import { onEachStore, startCluster } from '../../support/cluster.mjs';
import { rule } from '../../support/logic.mjs';
import { startServer } from '../../support/server.mjs';

const shop = (version, fields) =>
  artifactWith({ manifest: { version }, objects: [definition('shop_item', { name: 'text', ...fields })] });

const addOn = (version, objectExtensions, rest) =>
  artifactWith({ manifest: { id: 'com.example.add-on', version }, objectExtensions, ...rest });

const stock = {
  extend: 'shop_item',
  label: 'Stocked item',
  fields: { sku: { type: 'text' }, stock: { type: 'number' } },
  validations: [rule('record.stock != null && record.stock < 0')],
  indexes: [{ fields: ['sku'], unique: true }],
};

const served = async (caller) => (await ok(caller.get('/meta/object/shop_item'))).item;

onEachStore((store) => {
  const startShop = (t) => startCluster(t, store, { artifact: shop('1.0.0') });

  test('fields, rules, indexes and labels are in force at once, and outlast an upgrade of the object', async (t) => {
    const { root, database } = await startShop(t);
    await create(root, 'shop_item', { name: 'Old' });
    const data = [{ object: 'shop_item', records: [{ name: 'Old', sku: 'A', stock: 2 }] }];
    await install(database, addOn('1.0.0', [stock], { data }));
    await refused(root.post('/data/shop_item', { stock: -1 }), 400, 'VALIDATION_FAILED');
    await install(database, shop('1.1.0', { colour: 'text' }));

    const fresh = await startServer(t, { database: database.url, artifact: null });
    for (const caller of [root, root.on(fresh)]) {
      assert.deepEqual(
        (await query(caller, 'shop_item')).map(({ sku, stock }) => [sku, stock]),
        [['A', 2]],
      );
      await refused(caller.post('/data/shop_item', { stock: -1 }), 400, 'VALIDATION_FAILED');
      await refused(caller.post('/data/shop_item', { sku: 'A' }), 409, 'UNIQUE_VIOLATION');
      const { label, fields, validations, _packageId } = await served(caller);
      assert.deepEqual([label, validations, _packageId], ['Stocked item', stock.validations, 'com.example.shop']);
      assert.deepEqual(Object.keys(fields).slice(-4), ['name', 'colour', 'sku', 'stock']);
    }
    assert.ok((await ok(root.get('/meta/object/shop_item/layers'))).effective.fields.sku);
    assert.equal((await ok(root.get('/meta/object/shop_item/published'))).fields.sku, undefined);
    assert.equal((await ok(root.get('/packages/com.example.shop/export'))).data.objects[0].fields.sku, undefined);
  });

  test('removing one needs --force, lifts its rules and keeps its values', async (t) => {
    const { root, database } = await startShop(t);
    await install(database, addOn('1.0.0', [stock]));
    const { id } = await create(root, 'shop_item', { sku: 'A', stock: 2 });
    await refusesToInstall(database, addOn('2.0.0', []), /shop_item\.sku \(field_removed\).*--force/);
    assert.ok((await served(root)).fields.sku);

    await install(database, addOn('2.0.0', []), { force: true });
    await refused(root.post('/data/shop_item', { sku: 'B' }), 400, 'INVALID_FIELD');
    assert.equal((await served(root)).label, 'shop_item');
    await install(database, addOn('3.0.0', [{ extend: 'shop_item', fields: stock.fields }]));
    assert.equal((await ok(root.get(`/data/shop_item/${id}`))).record.stock, 2);
    await create(root, 'shop_item', { sku: 'A', stock: -1 });
  });

  test('one that the rows or the object cannot take is refused, and changes nothing', async (t) => {
    const { root, database } = await startShop(t);
    for (const name of ['Twin', 'Twin']) await create(root, 'shop_item', { name });
    const state = async () => [
      await served(root),
      await database.columnsOf('shop_item'),
      await query(root, 'shop_item'),
    ];
    const before = await state();
    for (const [rest, reason] of [
      [{ indexes: [{ fields: ['name'], unique: true }] }, /in the way/],
      [{ fields: { name: { type: 'number' } } }, /in the way/],
      [{ validations: [rule('record.nowhere == 1')] }, /shop_item.*nowhere/],
    ]) {
      await refusesToInstall(database, addOn('1.0.0', [stock, { extend: 'shop_item', ...rest }]), reason, {
        force: true,
      });
    }
    assert.deepEqual(await state(), before);

    await install(database, addOn('1.0.0', [{ extend: 'shop_item', validations: [rule('record.name == "No"')] }]));
    const nameless = artifactWith({ manifest: { version: '2.0.0' }, objects: [definition('shop_item', {})] });
    await refusesToInstall(database, nameless, /shop_item.*extensions.*name/, { force: true });
  });

  test('the higher priority wins, whatever the order in the file', async (t) => {
    const { root, database } = await startShop(t);
    const limit = (maxLength, priority) => ({
      extend: 'shop_item',
      priority,
      fields: { name: { type: 'text', maxLength } },
    });
    await install(database, addOn('1.0.0', [limit(3, 300), limit(9, 200)]));
    await refused(root.post('/data/shop_item', { name: 'Four' }), 400, 'VALIDATION_FAILED');
  });

  test('it waits for an object that is saved later, and stays out of what is saved', async (t) => {
    const { root, servers } = await startCluster(t, store, { artifact: addOn('1.0.0', [stock]) });
    assert.match(servers[0].child.stderr, /ignores the extension of the missing object 'shop_item'/);
    const { version } = await ok(saveObject(root, 'shop_item', { name: 'text' }));
    assert.equal((await create(root, 'shop_item', { stock: 4 })).stock, 4);

    const item = await served(root);
    const save = (body) => root.put('/meta/object/shop_item', body);
    assert.equal((await ok(save(item))).version, version);
    await ok(save(definition('shop_item', { name: 'text', colour: 'text' })));
    assert.equal((await query(root, 'shop_item'))[0].stock, 4);
    await refused(save({ ...item, fields: { ...item.fields, stock: { type: 'text' } } }), 403, 'NOT_OVERRIDABLE');
  });

  test('a field rule hides its field, and a broken one closes its object', async (t) => {
    const { root, database } = await startShop(t);
    await install(database, addOn('1.0.0', [{ extend: 'shop_item', fields: { margin: { type: 'number' } } }]));
    await create(root, 'shop_item', { margin: 3 });
    const user = await newUser(root);
    await allow(
      root,
      user,
      { shop_item: { allowRead: true } },
      { fields: { 'shop_item.margin': { readable: false } } },
    );
    for (const path of ['/data/shop_item', '/meta/object/shop_item', '/meta/object_extension']) {
      assert.doesNotMatch(JSON.stringify(await ok(user.get(path))), /margin/);
    }
    await database.sql(`UPDATE sys_metadata SET metadata = '{"fields":7}' WHERE type = 'object_extension'`);
    await refused(root.get('/data/shop_item'), 409, 'OBJECT_BROKEN');
    await database.sql(`DELETE FROM sys_metadata WHERE type = 'object_extension'`);
    assert.equal('margin' in (await query(root, 'shop_item'))[0], false);
  });
});
