// Packages made at run time, and their commits.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { create, definition, newUser, ok, refused, unique } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';
import { recordedEvents } from '../../support/events.mjs';
import { pure } from '../../support/logic.mjs';

const codesOf = ({ failed }) => Object.fromEntries(failed.map(({ name, code }) => [name, code]));

onEachStore((store) => {
  const cluster = useCluster(store);
  const data = async (call) => (await ok(call)).data;
  const labelOf = async (name) => (await cluster.root.get(`/meta/position/${name}`)).body.item?.label;

  async function newPackage() {
    const { root } = cluster;
    const namespace = unique('p').replace('_', '');
    const id = `com.example.${namespace}`;
    const manifest = { id, namespace, name: 'Scratch', version: '1.0.0', type: 'app' };
    await ok(root.post('/packages', { manifest }), 201);
    const path = `/packages/${id}`;
    const save = (type, body, query = '') => ok(root.put(`/meta/${type}/${body.name}?package=${id}${query}`, body));
    const draft = (type, body) => save(type, body, '&mode=draft');
    const act = (action, body = {}) => data(root.post(`${path}/${action}`, body));
    /** Publishes positions, given as `{ name: label }`, and gives the commit's id. */
    const commit = async (labels, message) => {
      for (const [name, label] of Object.entries(labels)) await draft('position', { name, label });
      return (await act('publish-drafts', { message })).commitId;
    };
    const commits = async () => (await data(root.get(`${path}/commits`))).commits;
    return { id, namespace, manifest, path, save, draft, act, commit, commits };
  }

  test('an edit changes what it names, and an export holds the live items as they were saved', async () => {
    const { root } = cluster;
    const { id, namespace, manifest, path, save, draft } = await newPackage();
    const edited = await data(root.patch(path, { name: 'Renamed', version: '1.1.0' }));
    assert.deepEqual(edited.manifest, { ...manifest, name: 'Renamed', version: '1.1.0' });
    assert.deepEqual(await data(root.get(path)), { ...edited, writable: true });

    const object = definition(`${namespace}_thing`, { title: 'text' });
    await save('object', object);
    await draft('position', { name: unique('pos'), label: 'Pending' });
    const exported = await data(root.get(`${path}/export`));
    assert.deepEqual(
      [exported.id, exported.name, exported.version, exported.objects, exported.positions ?? []],
      [id, 'Renamed', '1.1.0', [object], []],
    );
  });

  test('an item stays in its package when later saves and drafts do not name it', async () => {
    const { id, save, act } = await newPackage();
    const name = unique('pos');
    await save('position', { name, label: 'First' });
    await ok(cluster.root.put(`/meta/position/${name}`, { name, label: 'Second' }));
    await ok(cluster.root.put(`/meta/position/${name}?mode=draft`, { name, label: 'Third' }));
    assert.equal((await act('publish-drafts')).publishedCount, 1);
    const { item } = await ok(cluster.root.get(`/meta/position/${name}`));
    assert.deepEqual([item.label, item._packageId], ['Third', id]);
  });

  test('a disabled package is listed as such and takes no writes, and comes back with its records', async () => {
    const { root } = cluster;
    const { id, namespace, path, save } = await newPackage();
    const name = `${namespace}_thing`;
    await save('object', definition(name, { title: 'text' }));
    const record = await create(root, name, { title: 'Kept' });
    const isListed = async (status) =>
      (await data(root.get(`/packages?status=${status}`))).packages.some(({ manifest }) => manifest.id === id);

    const { status, enabled } = await data(root.patch(`${path}/disable`, {}));
    assert.deepEqual([status, enabled], ['disabled', false]);
    assert.deepEqual([await isListed('disabled'), await isListed('installed')], [true, false]);
    await ok(root.patch(path, { name: 'Still off' }));
    await refused(root.post(`/data/${name}`, { title: 'Refused' }), 404, 'OBJECT_PACKAGE_DISABLED');

    assert.equal((await data(root.patch(`${path}/enable`, {}))).status, 'installed');
    assert.deepEqual((await ok(root.get(`/data/${name}`))).records, [record]);
  });

  test('a delete takes drafts and commits too, so that the id starts afresh', async () => {
    const { root } = cluster;
    const { id, manifest, path, draft, commit, commits } = await newPackage();
    const [live, pending] = [unique('pos'), unique('pos')];
    await commit({ [live]: 'Live' });
    await draft('position', { name: pending, label: 'Pending' });
    const { persisted } = await data(root.delete(path));
    assert.deepEqual(persisted.deleted.map(({ name }) => name).sort(), [live, pending].sort());
    assert.equal((await ok(root.get(`/meta/position/${live}/history`))).events.at(-1).op, 'delete');

    await ok(root.post('/packages', { manifest }), 201);
    const { drafts } = await ok(root.get(`/meta/_drafts?packageId=${id}`));
    assert.deepEqual([await labelOf(live), drafts, await commits()], [undefined, [], []]);
  });

  test('a write with an unknown parameter changes nothing', async () => {
    const { root } = cluster;
    const { path, draft } = await newPackage();
    const name = unique('pos');
    await draft('position', { name, label: 'Pending' });
    await refused(root.post(`${path}/publish-drafts?dryRun=true`, {}), 400, 'INVALID_REQUEST');
    for (const query of ['dropStorage=true', 'keepData=false'])
      await refused(root.delete(`${path}?${query}`), 400, 'INVALID_REQUEST');
    assert.equal(await labelOf(name), undefined);
    assert.equal((await data(root.delete(`${path}?keepData=true`))).persisted.deletedCount, 1);
  });

  test("an unknown package is 404, an artifact's is read-only, and a member may change none", async () => {
    const { root } = cluster;
    const member = await newUser(root);
    const { path } = await newPackage();
    const edits = [
      (caller, at) => caller.patch(at, { name: 'Mine' }),
      (caller, at) => caller.patch(`${at}/disable`, {}),
      (caller, at) => caller.delete(at),
    ];
    const others = [
      (caller, at) => caller.patch(`${at}/enable`, {}),
      (caller, at) => caller.get(`${at}/export`),
      (caller, at) => caller.get(`${at}/commits`),
      (caller, at) => caller.post(`${at}/publish-drafts`, {}),
      (caller, at) => caller.post(`${at}/discard-drafts`, {}),
      (caller, at) => caller.post(`${at}/rollback`, { commitId: 'any' }),
    ];
    for (const send of edits)
      await refused(send(root, '/packages/com.example.helpdesk'), 422, 'WRITABLE_PACKAGE_REQUIRED');
    for (const send of [...edits, ...others]) {
      await refused(send(root, '/packages/com.example.unknown'), 404, 'RESOURCE_NOT_FOUND');
      await refused(send(member, path), 403, 'PERMISSION_DENIED');
    }
    const stray = { name: 'stray', label: 'Stray' };
    await refused(root.put('/meta/position/stray?package=com.example.unknown', stray), 404, 'RESOURCE_NOT_FOUND');
    await refused(root.post('/packages', { manifest: { name: 'No id' } }), 400, 'VALIDATION_ERROR');
    await refused(root.post(`${path}/rollback`, {}), 400, 'VALIDATION_ERROR');
    await refused(root.post(`${path}/rollback`, { commitId: 'none' }), 404, 'COMMIT_NOT_FOUND');
    for (const action of ['publish', 'revert']) await ok(root.post(`${path}/${action}`, {}), 501);
  });

  test('an object outside the namespace is the only failure listed, and every draft remains', async () => {
    const { id, draft, act } = await newPackage();
    const outsider = unique('t');
    await draft('position', { name: unique('pos'), label: 'Pending' });
    await draft('object', definition(outsider, {}));
    const result = await act('publish-drafts');
    assert.deepEqual([result.outcome, codesOf(result)], ['refused', { [outsider]: 'NAMESPACE_PREFIX' }]);
    assert.equal((await ok(cluster.root.get(`/meta/_drafts?packageId=${id}`))).drafts.length, 2);
  });

  test('a draft whose DDL the existing rows refuse stops the whole publish, until they are mended', async () => {
    const { root, database } = cluster;
    const { namespace, save, draft, act, commits } = await newPackage();
    const [early, clashing, late] = ['a', 'b', 'c'].map((suffix) => `${namespace}_${suffix}`);
    for (const name of [early, clashing]) await save('object', definition(name, { code: 'text' }));
    await create(root, clashing, { code: 'same' });
    const twin = await create(root, clashing, { code: 'same' });
    await draft('object', definition(early, { code: 'text', size: 'number' }));
    await draft('object', definition(clashing, { code: { type: 'text', unique: true } }));
    await draft('object', definition(late, {}));
    const state = async () => [await database.columnsOf(early), await recordedEvents(database), await commits()];
    const before = await state();

    const result = await act('publish-drafts');
    assert.deepEqual([result.success, result.outcome, result.publishedCount], [false, 'refused', 0]);
    const codes = codesOf(result);
    assert.deepEqual([codes[early], codes[late]], ['BATCH_ABORTED', 'BATCH_ABORTED']);
    assert.ok(codes[clashing] && codes[clashing] !== 'BATCH_ABORTED', JSON.stringify(result));
    assert.deepEqual(await state(), before);
    await refused(root.get(`/data/${late}`), 404, 'OBJECT_NOT_FOUND');

    await ok(root.delete(`/data/${clashing}/${twin.id}`));
    assert.equal((await act('publish-drafts')).publishedCount, 3);
    await ok(root.post(`/data/${clashing}`, { code: 'same' }), 409);
  });

  test('a draft that does not fit another item stops the publish, which says why', async () => {
    const { namespace, save, draft, act } = await newPackage();
    const [object, name] = [`${namespace}_thing`, unique('hook')];
    await save('object', definition(object, { title: 'text' }));
    const condition = 'record.nowhere == 1';
    await draft('hook', { name, object, events: ['beforeInsert'], body: pure('return;'), condition });
    const result = await act('publish-drafts');
    assert.deepEqual([result.outcome, codesOf(result)], ['refused', { [name]: 'INVALID_METADATA' }]);
    assert.match(result.failed[0].error, /nowhere/);
  });

  test('a commit keeps its message, and a revert of its revert brings it back, in its package', async () => {
    const { id, act, commit, commits } = await newPackage();
    const [edited, created] = [unique('pos'), unique('pos')];
    await commit({ [edited]: 'Before' });
    const change = await commit({ [edited]: 'After', [created]: 'New' }, 'Reviewed');
    assert.equal((await commits())[0].message, 'Reviewed');

    const undo = (await act(`commits/${change}/revert`)).revertCommitId;
    await act(`commits/${undo}/revert`);
    assert.deepEqual([await labelOf(edited), await labelOf(created)], ['After', 'New']);
    assert.equal((await ok(cluster.root.get(`/meta/position/${created}`))).item._packageId, id);
    assert.deepEqual(
      (await commits()).slice(0, 2).map(({ operation, parentCommitId }) => [operation, parentCommitId]),
      [
        ['revert', undo],
        ['revert', change],
      ],
    );
  });

  test('a rollback reverts each later commit, newest first, and keeps the one named', async () => {
    const { act, commit } = await newPackage();
    const [edited, created] = [unique('pos'), unique('pos')];
    const kept = await commit({ [edited]: 'First' });
    const second = await commit({ [edited]: 'Second', [created]: 'New' });
    const third = await commit({ [edited]: 'Third', [created]: 'Changed' });
    const result = await act('rollback', { commitId: kept });
    assert.deepEqual(result, { success: true, revertedCommits: [third, second], failed: [] });
    assert.deepEqual([await labelOf(edited), await labelOf(created)], ['First', undefined]);
  });

  test("one package cannot revert another's commit", async () => {
    const [owner, other] = [await newPackage(), await newPackage()];
    const name = unique('pos');
    const commitId = await owner.commit({ [name]: 'Kept' });
    await refused(cluster.root.post(`${other.path}/commits/${commitId}/revert`, {}), 404, 'COMMIT_NOT_FOUND');
    assert.equal(await labelOf(name), 'Kept');
  });
});
