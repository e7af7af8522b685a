// What a push from one server to another carries besides items, and what it refuses to lose.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { create, definition, grant, idOf, newObject, newSet, newUser, ok, query, unique } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';
import { fails, succeeds } from '../../support/commands.mjs';
import { newAction } from '../../support/logic.mjs';
import { scratchDirectory } from '../../support/processes.mjs';
import { optionsOf } from '../../support/records.mjs';

async function pulled(caller) {
  const root = path.join(scratchDirectory(), 'metadata');
  await succeeds(caller, 'pull', root);
  return {
    root,
    remove: (file) => fs.rmSync(path.join(root, file), { recursive: true }),
    write(file, body) {
      fs.mkdirSync(path.dirname(path.join(root, file)), { recursive: true });
      fs.writeFileSync(path.join(root, file), JSON.stringify(body));
    },
  };
}

const saved = async (root) => (await ok(root.get('/meta/_sync'))).items;
const rowOf = async (root, object, name) => (await query(root, object, { where: { name } }))[0];

onEachStore((store) => {
  const [staging, production] = [useCluster(store), useCluster(store)];

  test('packages, positions, bindings and switches arrive as they are, and go when their files do', async () => {
    const { root } = staging;
    const id = '@Acme/sales-app';
    await ok(root.post('/packages', { id, enableOnInstall: false }), 201);
    await ok(root.put(`/meta/position/boxed?package=${encodeURIComponent(id)}`, { name: 'boxed', label: 'Boxed' }));
    const object = await newObject(root, { name: 'text' });
    const readable = { [object]: { allowRead: true } };
    const [on, off] = [await newSet(root, readable), await newSet(root, readable)];
    const withdrawn = await newSet(root, readable, { isDefault: true });
    const setId = (name) => idOf(root, 'sys_permission_set', name);
    await ok(root.patch(`/data/sys_permission_set/${await setId(off)}`, { active: false }));
    const where = { permission_set_id: await setId(withdrawn) };
    const [binding] = await query(root, 'sys_position_permission_set', { where });
    await ok(root.delete(`/data/sys_position_permission_set/${binding.id}`));
    const position = await create(root, 'sys_position', { name: 'Sales Lead', label: 'Lead' });
    await create(root, 'sys_position', { name: 'retired', label: 'Retired', active: false });
    await create(root, 'sys_position_permission_set', { position_id: position.id, permission_set_id: await setId(on) });
    const action = await newAction(root, 'return 1;');
    await ok(root.post(action.replace('/actions', '/actions/_activation'), { enabled: false }));

    const directory = await pulled(root);
    const there = production.root;
    await succeeds(there, 'push', directory.root);
    assert.deepEqual(await saved(there), await saved(root));
    assert.equal((await succeeds(there, 'push', directory.root)).stdout, 'Nothing to push.\n');
    assert.deepEqual(
      (await ok(there.get('/packages?status=disabled'))).data.packages.map(({ manifest }) => manifest.id),
      [id],
    );
    assert.equal((await ok(there.get('/meta/position/boxed'))).item._packageId, id);
    assert.equal((await rowOf(there, 'sys_position', 'retired')).active, false);
    assert.notEqual((await there.post(action, {})).status, 200);
    const user = await newUser(there);
    await grant(there, user, off);
    await ok(user.get(`/data/${object}`), 403);
    await create(there, 'sys_user_position', { user_id: user.id, position: 'Sales Lead' });
    await ok(user.get(`/data/${object}`), 200);

    for (const folder of ['package', 'position_row', 'binding', 'switch']) directory.remove(folder);
    assert.match((await fails(there, 'push', directory.root)).stderr, /Users hold the position 'Sales Lead'.*--force/);
    await succeeds(there, 'push', directory.root, '--force');
    assert.equal(await rowOf(there, 'sys_position', 'Sales Lead'), undefined);
    assert.equal((await ok(there.get('/meta/position/boxed'))).item._packageId, undefined);
    await ok(there.post(action, {}), 200);
    await ok((await newUser(there)).get(`/data/${object}`), 200);
  });

  const binding = (position, permissionSet) => [`binding/${position}.${permissionSet}`, { position, permissionSet }];
  const refusals = [
    [...binding('everyone', 'admin_full_access'), /grants too much/],
    [...binding('nobody', 'viewer_readonly'), /no position 'nobody'/],
    [...binding('org_admin', 'nothing'), /no permission set 'nothing'/],
    ['binding/misnamed', { position: 'org_admin', permissionSet: 'viewer_readonly' }, /org_admin\.viewer_readonly/],
    ['switch/permission.admin_full_access', { type: 'permission', item: 'admin_full_access', active: false }, /lock/],
    ['position_row/org_admin', { position: 'org_admin', label: 'Mine' }, /is a metadata item/],
    ['package/com.example.helpdesk', { manifest: { id: 'com.example.helpdesk' } }, /from an artifact/],
    ['package/mine', { manifest: { id: 'mine' }, items: ['object/absent'] }, /object\/absent/],
  ];
  test('what the API would refuse, a file cannot do', async () => {
    const before = await saved(production.root);
    for (const [file, body, reason] of refusals) {
      const [type, name] = file.split('/');
      const call = production.root.post('/meta/_sync', { items: [{ type, name, version: null, body }] });
      const { status, body: reply } = await call;
      assert.ok(status >= 400 && status < 500, file);
      assert.match(reply.failed[0].error, reason);
    }
    assert.deepEqual(await saved(production.root), before);
  });

  test('removing an object that has rows, or an option in use, takes --force', async () => {
    const { root } = production;
    const colours = (labels) => ({ colour: { type: 'select', options: optionsOf(labels) } });
    const [full, empty] = [await newObject(root, { name: 'text' }), await newObject(root, { name: 'text' })];
    const painted = unique('t');
    await ok(root.put(`/meta/object/${painted}`, definition(painted, colours({ red: 'Red', blue: 'Blue' }))));
    await create(root, full, {});
    await create(root, painted, { colour: 'blue' });

    const directory = await pulled(root);
    for (const name of [full, empty]) directory.remove(`object/${name}.json`);
    directory.write(`object/${painted}.json`, definition(painted, colours({ red: 'Red' })));
    const { failed } = JSON.parse((await fails(root, 'push', directory.root, '--json')).stdout);
    assert.deepEqual(
      failed.map(({ file, code, reason }) => [file, code, reason.includes('--force')]),
      [full, painted].map((name) => [`object/${name}.json`, 'DESTRUCTIVE_CHANGE', true]),
    );
    await ok(root.get(`/data/${empty}`));
    await succeeds(root, 'push', directory.root, '--force');
    await ok(root.get(`/data/${full}`), 404);
  });
});
