// An item keeps what it is when it is read and saved back, deleted and restored, or named under another package.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { definition, ok, refused, unique } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';

onEachStore((store) => {
  const cluster = useCluster(store);

  async function newPackage() {
    const id = `com.example.${unique('p')}`;
    await ok(cluster.root.post('/packages', { manifest: { id } }), 201);
    return id;
  }

  test('an app keeps the entries whose permission its author lacks', async () => {
    const { root } = cluster;
    const name = unique('app');
    const entry = { id: 'sales', type: 'object', objectName: 'desk_ticket', label: 'S', requiredPermissions: ['sell'] };
    const { version } = await ok(root.put(`/meta/app/${name}`, { name, label: name, navigation: [entry] }));

    const { item } = await ok(root.get(`/meta/app/${name}`));
    assert.equal((await ok(root.put(`/meta/app/${name}`, item))).version, version);
    assert.deepEqual((await ok(root.get('/meta/app'))).items.find((app) => app.name === name).navigation, []);
  });

  test('a translated read is saved back in the authored language, but for what was edited', async () => {
    const { root } = cluster;
    const name = unique('t');
    const path = `/meta/object/${name}`;
    const colour = { type: 'select', label: 'Colour', options: [{ value: 'red', label: 'Red' }] };
    const { version } = await ok(root.put(path, definition(name, { colour })));
    const texts = { label: 'Ding', fields: { colour: { label: 'Farbe', help: 'Hilfe', options: { red: 'Rot' } } } };
    await ok(root.put(`/meta/translation/${name}`, { name, locale: 'de', objects: { [name]: texts } }));

    const german = { 'accept-language': 'de' };
    const { item } = await ok(root.get(path, german));
    assert.deepEqual([item.label, item.fields.colour.options[0].label], ['Ding', 'Rot']);
    assert.equal((await ok(root.put(path, item, german))).version, version);
    await ok(root.put(path, { ...item, label: 'Edited' }, german));
    assert.deepEqual(await ok(root.get(`${path}/published`)), definition(name, { colour }, { label: 'Edited' }));
  });

  test('an item stays in its package, also across a delete and a rollback', async () => {
    const { root } = cluster;
    const [own, other] = [await newPackage(), await newPackage()];
    const name = unique('pos');
    const path = `/meta/position/${name}`;
    await ok(root.put(`${path}?package=${own}`, { name, label: 'First' }));

    await refused(root.put(`${path}?package=${other}`, { name, label: 'Moved' }), 409, 'RESOURCE_CONFLICT');
    await refused(root.delete(`${path}?package=${other}`), 409, 'RESOURCE_CONFLICT');
    await ok(root.delete(`${path}?package=${own}`));
    await ok(root.post(`${path}/rollback`, { toVersion: 1 }));
    assert.equal((await ok(root.get(path))).item._packageId, own);
  });
});
