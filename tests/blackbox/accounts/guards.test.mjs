// What keeps an installation from being taken over, locked out, or made to do unbounded work.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { create, grant, idOf, newObject, newSet, newUser, ok, query, refused, unique } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';

onEachStore((store) => {
  const cluster = useCluster(store);

  test("a platform admin's grant cannot be taken, or dropped by its holder", async () => {
    const { root } = cluster;
    const [own] = await query(root, 'sys_user_permission_set', { where: { user_id: root.id } });
    const path = `/data/sys_user_permission_set/${own.id}`;
    const clerk = await newUser(root);
    await grant(root, clerk, await newSet(root, { sys_user_permission_set: { allowRead: true, allowEdit: true } }));

    await refused(clerk.patch(path, { user_id: clerk.id }), 403, 'PERMISSION_DENIED');
    await refused(root.patch(path, { valid_until: '2001-01-01' }), 403, 'PERMISSION_DENIED');
    await refused(root.delete(path), 403, 'PERMISSION_DENIED');
    assert.equal((await ok(root.get('/auth/get-session'))).user.isPlatformAdmin, true);
  });

  test('a deleted position takes its assignments along, and one that is an item stays', async () => {
    const { root } = cluster;
    const user = await newUser(root);
    const name = unique('pos');
    const { id } = await create(root, 'sys_position', { name, label: name });
    await create(root, 'sys_user_position', { user_id: user.id, position: name });

    await refused(root.patch(`/data/sys_position/${id}`, { name: 'other' }), 403, 'PERMISSION_DENIED');
    await ok(root.delete(`/data/sys_position/${id}`));
    await create(root, 'sys_position', { name, label: name });
    assert.ok(!(await ok(user.get('/auth/me/permissions'))).positions.includes(name));
    const packaged = await idOf(root, 'sys_position', 'desk_agent');
    await refused(root.delete(`/data/sys_position/${packaged}`), 403, 'PERMISSION_DENIED');
  });

  test('seed records and autonumbers show a member nothing that is hidden', async () => {
    const { root } = cluster;
    const user = await newUser(root);
    assert.match((await root.get('/meta/data')).text, /Northwind/);
    assert.doesNotMatch(JSON.stringify(await ok(user.get('/meta/data'))), /Northwind/);

    const name = await newObject(root, {
      code: 'text',
      serial: { type: 'autonumber', autonumberFormat: '{code}-{0}' },
    });
    const fields = { [`${name}.code`]: { readable: false, editable: false } };
    await grant(root, user, await newSet(root, { [name]: { allowRead: true } }, { fields }));
    assert.equal((await create(root, name, { code: 'classified' })).serial, 'classified-1');
    assert.doesNotMatch(JSON.stringify(await query(user, name)), /classified/);
    await refused(user.get(`/data/${name}?serial=classified-1`), 403, 'PERMISSION_DENIED');
  });

  test('a small request cannot ask for a huge statement or reply', async () => {
    const { root } = cluster;
    const target = await newObject(root, { text: 'textarea' });
    const name = await newObject(root, { many: { type: 'lookup', reference: target, multiple: true } });
    const large = await create(root, target, { text: 'x'.repeat(100_000) });
    const { id } = await create(root, name, { many: Array(1000).fill(large.id) });

    await refused(root.get(`/data/${name}/${id}?expand=many`), 400, 'INVALID_REQUEST');
    const ask = (body) => root.post(`/data/${name}/query`, body);
    await refused(ask({ where: { $or: Array(1500).fill({ $or: [] }) } }), 400, 'INVALID_FILTER');
    await refused(ask({ fields: Array(100_000).fill('many') }), 400, 'INVALID_REQUEST');
  });
});
