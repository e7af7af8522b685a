// Shares, policies as checks on writes, an object's required permissions, and the explanation of them all.
import assert from 'node:assert/strict';
import { before, test } from 'node:test';

import { allow, attempts, crud, explain, idsSeenBy, policy, powersOver, share } from '../../support/access.mjs';
import { removeMember } from '../../support/accounts.mjs';
import { create, newObject, newUser, ok, query, refused, saveObject, unique } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';
import { newHook, pure } from '../../support/logic.mjs';
import { createMany, importFile, valuesOf } from '../../support/records.mjs';

const denied = (call) => refused(call, 403, 'PERMISSION_DENIED');
const fields = { name: 'text', n: 'number' };

onEachStore((store) => {
  const cluster = useCluster(store);
  let root, owner, guest;
  before(async () => {
    ({ root } = cluster);
    [owner, guest] = await Promise.all([newUser(root), newUser(root)]);
  });

  /** An object that both users may work with, and a record `x` of the owner's. */
  async function owned(sharingModel, own = fields, values = {}) {
    const object = await newObject(root, own, { sharingModel });
    for (const user of [owner, guest]) await allow(root, user, { [object]: crud });
    await create(owner, object, { id: 'x', ...values });
    return object;
  }
  const detailOf = (master) =>
    owned('controlled_by_parent', { master: { type: 'master_detail', reference: master } }, { master: 'x' });

  /** An open object on which the guest is bound by policies, each given as the arguments of `policy`. */
  async function policed(policies, own = fields) {
    const object = await newObject(root, own);
    await allow(root, guest, { [object]: crud }, { rowLevelSecurity: policies.map((one) => policy(object, ...one)) });
    return object;
  }

  test("a share's level decides, for the record and for its details", async () => {
    const object = await owned('private');
    const detail = await detailOf(object);
    const powers = async () => [await powersOver(guest, object, 'x'), await powersOver(guest, detail, 'x')];
    assert.deepEqual(await powers(), ['', '']);
    const { id } = await ok(share(owner, object, 'x', guest), 201);
    assert.deepEqual(await powers(), ['read', 'read']);
    await denied(guest.post(`/data/${detail}`, { master: 'x' }));
    await create(guest, object, { id: 'own' });
    await create(guest, detail, { id: 'own', master: 'own' });
    await denied(guest.patch(`/data/${detail}/own`, { master: 'x' }));

    assert.equal((await ok(share(owner, object, 'x', guest, 'edit'), 201)).id, id);
    assert.deepEqual(await powers(), ['read update', 'read update delete']);
    await ok(guest.patch(`/data/${detail}/own`, { master: 'x' }));
    await denied(guest.patch(`/data/${object}/x`, { owner_id: guest.id }));
    await refused(share(owner, detail, 'x', guest), 400, 'VALIDATION_FAILED');

    await ok(owner.delete(`/data/${object}/x/shares/${id}`), 204);
    assert.deepEqual(await powers(), ['', '']);
    await ok(owner.delete(`/data/${object}/x/shares/${id}`), 404);
  });

  test('only the owner, modifyAllRecords or manage_sharing may share', async () => {
    const object = await owned('private');
    const { id } = await ok(share(owner, object, 'x', guest, 'edit'));
    await denied(share(guest, object, 'x', root));
    await denied(guest.get(`/data/${object}/x/shares`));
    await denied(guest.delete(`/data/${object}/x/shares/${id}`));
    await denied(guest.get('/data/sys_record_share'));
    await create(guest, object, { id: 'own' });
    await ok(guest.delete(`/data/${object}/own/shares/${id}`), 404);
    for (const grants of [
      [{ [object]: { modifyAllRecords: true } }],
      [{}, { systemPermissions: ['manage_sharing'] }],
    ]) {
      const set = await allow(root, guest, ...grants);
      await ok(share(guest, object, 'x', root), 201);
      await ok(root.delete(`/meta/permission/${set}`));
    }
  });

  test('an owner who may not edit can still share, and a removed member loses what was shared', async () => {
    const object = await newObject(root, fields, { sharingModel: 'private' });
    const [author, leaver] = await Promise.all([newUser(root), newUser(root)]);
    await allow(root, author, { [object]: { allowRead: true, allowCreate: true } });
    await allow(root, leaver, { [object]: { allowRead: true } }, { systemPermissions: ['manage_sharing'] });
    await create(author, object, { id: 'x' });
    await ok(share(author, object, 'x', leaver), 201);
    assert.deepEqual(await idsSeenBy(leaver, object), ['x']);
    await denied(share(leaver, object, 'x', guest));
    await ok(removeMember(root, leaver));
    assert.equal(await cluster.database.count(`sys_record_share WHERE object_name = '${object}'`), 0);
  });

  test('a field rule takes no wildcard, and the most visible setting of a tab wins', async () => {
    for (const key of ['*.name', 'desk_ticket.*']) {
      const set = { name: 'wild', label: 'Wild', objects: {}, fields: { [key]: { readable: false } } };
      await refused(root.put('/meta/permission/wild', set), 422, 'INVALID_METADATA');
    }
    await allow(root, guest, {}, { tabPermissions: { one: 'default_off', two: 'visible' } });
    await allow(root, guest, {}, { tabPermissions: { one: 'visible', two: 'default_off' } });
    assert.deepEqual((await ok(guest.get('/auth/me/permissions'))).tabPermissions, { one: 'visible', two: 'visible' });
  });

  test('a malformed share is refused', async () => {
    const object = await owned('private');
    const good = { recipientType: 'user', recipientId: guest.id, accessLevel: 'read' };
    for (const fault of [
      ...[undefined, 'nobody', 7, 'a\0b'].map((recipientId) => ({ recipientId })),
      ...['full', '', 'read edit', ['edit']].map((accessLevel) => ({ accessLevel })),
      { recipientType: 'group' },
      { expires: 'never' },
    ]) {
      await refused(owner.post(`/data/${object}/x/shares`, { ...good, ...fault }), 400, 'VALIDATION_FAILED');
    }
    for (const id of ['missing', 'a%00b']) await refused(share(owner, object, id, guest), 404, 'RECORD_NOT_FOUND');
    await ok(owner.delete(`/data/${object}/x/shares/a%00b`), 404);
    assert.deepEqual(await idsSeenBy(guest, object), []);
  });

  test('a share lifts neither an object permission nor a policy, and names one object', async () => {
    const [object, other] = [await newObject(root, fields, { sharingModel: 'private' }), await owned('private')];
    await create(root, object, { id: 'x', n: 1 });
    await ok(share(root, object, 'x', guest, 'edit'));
    assert.deepEqual([await powersOver(guest, object, 'x'), await powersOver(guest, other, 'x')], ['', '']);
    await allow(root, guest, { [object]: { allowRead: true } });
    assert.equal(await powersOver(guest, object, 'x'), 'read');
    await allow(root, guest, { [object]: crud }, { rowLevelSecurity: [policy(object, 'select', 'n > 1')] });
    assert.equal(await powersOver(guest, object, 'x'), '');
  });

  test('a record that reuses an id inherits no share', async () => {
    const parent = await owned('private');
    const own = { parent: { type: 'lookup', reference: parent, deleteBehavior: 'cascade' } };
    const object = await owned('private', own);
    for (const [way, remove] of Object.entries({
      delete: () => ok(owner.delete(`/data/${object}/x`)),
      deleteMany: () => ok(owner.post(`/data/${object}/deleteMany`, { ids: ['x'] })),
      cascade: async () => {
        await ok(owner.patch(`/data/${object}/x`, { parent: 'x' }));
        await ok(owner.delete(`/data/${parent}/x`));
      },
      sql: () => cluster.database.sql(`DELETE FROM ${object}`),
      dropStorage: async () => {
        await ok(root.delete(`/meta/object/${object}?dropStorage=true`));
        await ok(saveObject(root, object, own, { sharingModel: 'private' }));
      },
    })) {
      await ok(share(owner, object, 'x', guest));
      assert.deepEqual(await idsSeenBy(guest, object), ['x']);
      await remove();
      await create(owner, object, { id: 'x' });
      assert.deepEqual(await idsSeenBy(guest, object), [], way);
    }
  });

  test('a reassigned record is deleted by its owner, and a missing one is 404', async () => {
    const object = await owned('public_read_write');
    await ok(root.patch(`/data/${object}/x`, { owner_id: guest.id }));
    await denied(owner.delete(`/data/${object}/x`));
    await ok(guest.delete(`/data/${object}/x`));
    await refused(guest.delete(`/data/${await owned('private')}/missing`), 404, 'RECORD_NOT_FOUND');
  });

  test('requiredPermissions closes an object, or one operation, to admins too', async () => {
    const permission = unique('needed');
    const whole = await newObject(root, fields, { requiredPermissions: [permission] });
    const partly = await newObject(root, fields, { requiredPermissions: { delete: [permission] } });
    const referrer = await newObject(root, { link: { type: 'lookup', reference: whole } });
    const set = await allow(root, root, {}, { systemPermissions: [permission] });
    for (const object of [whole, partly]) await create(root, object, { id: 'x' });
    await create(root, referrer, { link: 'x' });
    assert.equal(await powersOver(root, whole, 'x'), 'read update delete');

    await ok(root.delete(`/meta/permission/${set}`));
    assert.deepEqual([await powersOver(root, whole, 'x'), await powersOver(root, partly, 'x')], ['', 'read update']);
    await denied(root.get(`/data/${whole}`));
    await denied(root.post(`/data/${whole}`, {}));
    assert.equal((await ok(root.get(`/data/${referrer}?expand=link`))).records[0].link, 'x');
    const { allowed, layers } = await explain(root, { object: whole, operation: 'read' });
    assert.equal(allowed, false);
    assert.match(layers[0].detail, new RegExp(permission));
  });

  test('`using` is the check on every way of writing', async () => {
    const object = await policed([['all', 'n < 5']]);
    const path = `/data/${object}`;
    await create(guest, object, { id: 'x', n: 1 });
    for (const send of [
      () => guest.post(path, { n: 5 }),
      () => guest.post(path, {}),
      () => guest.patch(`${path}/x`, { n: 5 }),
      () => guest.patch(`${path}/x`, { n: null }),
      () => guest.post(`${path}/x/clone`, { n: 5 }),
      () => guest.post(`${path}/createMany`, [{ n: 2 }, { n: 5 }]),
      () =>
        guest.post('/batch', { operations: [2, 5].map((n) => ({ object, action: 'update', id: 'x', data: { n } })) }),
    ]) {
      await denied(send());
    }
    assert.deepEqual(await valuesOf(root, object, 'n'), { x: 1 });

    const records = [
      ['x', 5],
      ['y', 5],
      ['y', 2],
      ['x', 3],
    ].map(([id, n]) => ({ id, data: { n } }));
    const report = await ok(
      guest.post(`${path}/batch`, { operation: 'upsert', records, options: { continueOnError: true } }),
    );
    assert.deepEqual(
      report.results.map(({ errors }) => errors?.[0].httpStatus),
      [403, 403, undefined, undefined],
    );
    for (const dryRun of [true, false]) {
      const options = { writeMode: 'upsert', matchFields: 'id', dryRun };
      const { results } = await ok(importFile(guest, object, 'id,n\nx,10\ny,4\nz,10\nw,-1\n', options));
      assert.deepEqual(
        results.map(({ code, action }) => code ?? action),
        ['PERMISSION_DENIED', 'updated', 'PERMISSION_DENIED', 'created'],
      );
    }
    assert.deepEqual(await valuesOf(root, object, 'n'), { x: 3, y: 4, w: -1 });
  });

  test('a check agrees with the filter, for each type', async () => {
    for (const [type, using, inside, outside] of [
      ['number', 'v > 9', '10', 8.5],
      ['number', '!(v in [1, 2])', null, 2],
      ['text', "v < 'a'", 'Z', 'b'],
      ['text', "v.startsWith('5%')", '5%!', '55'],
      ['text', "v.contains('A')", 'bAb', 'bab'],
      ['text', 'v == current_user.email', guest.email, owner.email],
      ['text', 'v in current_user.positions', 'org_member', 'org_admin'],
      ['text', 'v in current_user.org_user_ids', owner.id, 'nobody'],
      ['boolean', 'v != true', null, true],
      ['date', "v >= '2024-03-01'", '2024-03-01', '2024-02-29'],
      ['datetime', "v < '2024-03-01T00:00:00Z'", '2024-03-01T01:00:00+02:00', '2024-02-29T23:00:00-02:00'],
      [{ type: 'text', defaultValue: 'draft' }, "v == 'draft'", undefined, 'final'],
      ['text', 'owner_id == current_user.id && created_by != null && v == null', null, 'x'],
    ]) {
      const object = await policed([['all', using]], { v: type });
      await create(root, object, { v: outside });
      const statuses = [];
      for (const v of [inside, outside]) statuses.push((await guest.post(`/data/${object}`, { v })).status);
      assert.deepEqual([...statuses, (await query(guest, object)).length], [201, 403, 1], using);
    }
  });

  test('`check` outranks `using`, and a select policy bounds targets but checks nothing', async () => {
    const checked = await policed([['all', 'n < 5', { check: 'n < 9' }]]);
    const selected = await policed([
      ['select', 'n < 5'],
      ['update', 'true'],
      ['delete', 'true'],
    ]);
    await denied(guest.post(`/data/${checked}`, { n: 9 }));
    for (const object of [checked, selected]) {
      await create(guest, object, { id: 'x', n: 1 });
      await ok(guest.patch(`/data/${object}/x`, { n: 7 }));
      assert.equal(await powersOver(guest, object, 'x'), '');
    }
  });

  test('the check judges what the hooks left', async () => {
    const object = await policed([['all', 'n < 5']]);
    await newHook(root, object, 'beforeInsert', pure('ctx.input.n = 10 - ctx.input.n;'));
    await denied(guest.post(`/data/${object}`, { n: 1 }));
    assert.equal((await create(guest, object, { n: 9 })).n, 1);
  });

  test('an admin is told which set, share or policy decided, and a member only the verdict', async () => {
    const object = await newObject(root, fields, { sharingModel: 'private' });
    const small = policy(object, 'update', 'n < 5');
    const set = await allow(
      root,
      guest,
      { [object]: { allowRead: true, allowEdit: true } },
      { rowLevelSecurity: [small] },
    );
    await createMany(root, object, [
      { id: 'own', n: 1, owner_id: guest.id },
      { id: 'large', n: 9, owner_id: guest.id },
      { id: 'shared', n: 1 },
      { id: 'foreign', n: 1 },
    ]);
    const given = await ok(share(root, object, 'shared', guest, 'edit'));
    for (const [operation, recordId, status, decidedBy, named] of [
      ['read', 'own', 200, 'sharing', [set, 'owner_id']],
      ['update', 'shared', 409, 'rls', [set, given.id, small.name]],
      ['update', 'large', 403, 'rls', [set, 'owner_id']],
      ['read', 'foreign', 404, 'sharing', [set]],
      ['delete', 'own', 403, 'object_crud', ['owner_id']],
    ]) {
      await ok(attempts[operation](guest, object, recordId), status);
      const verdict = { recordId, visible: [200, 409].includes(status) };
      const { record } = await explain(root, { object, operation, recordId, userId: guest.id });
      const names = record.layers.flatMap(({ contributors, verdict }) => (verdict === 'grants' ? contributors : []));
      assert.deepEqual(
        [record.visible, record.decidedBy, names.map(({ name }) => name)],
        [verdict.visible, decidedBy, named],
      );
      if (recordId === 'large') assert.match(record.layers.at(-1).detail, new RegExp(`${small.name}.*${set}`));
      assert.deepEqual(await explain(guest, { object, operation, recordId }), {
        allowed: operation !== 'delete',
        object,
        operation,
        record: verdict,
      });
    }
    const recordIds = ['foreign', 'missing', 'own', 'own'];
    const { records } = await explain(guest, { object, recordIds });
    assert.deepEqual(
      records,
      recordIds.map((recordId) => ({ recordId, visible: recordId === 'own' })),
    );
  });

  test('a policy that has only a check is explained too', async () => {
    const object = await policed([['update', undefined, { check: 'n < 5' }]]);
    await create(guest, object, { id: 'x', n: 1 });
    for (const operation of ['read', 'update', 'delete']) {
      const { allowed, record } = await explain(root, { object, operation, recordId: 'x', userId: guest.id });
      assert.deepEqual([allowed, record.visible], [true, true], operation);
    }
    const creating = { object, operation: 'create', userId: guest.id };
    assert.equal((await explain(root, creating)).allowed, true);
    await ok(root.post('/security/explain', { ...creating, recordId: 'x' }), 400);
  });

  test('a question that is malformed, or about someone else, is refused', async () => {
    const object = 'desk_ticket';
    for (const [caller, question, status] of [
      [guest, { object, userId: owner.id }, 403],
      [guest, { object, userId: 'nobody' }, 403],
      [root, { object, userId: 'nobody' }, 404],
      [root, { object: 'no_such_object' }, 404],
      [root, {}, 400],
      [root, { object, operation: 'read update' }, 400],
      [root, { object, recordIds: [1] }, 400],
      [root, { object, recordId: 'a\0b' }, 400],
      [root, { object, recordId: 'a', recordIds: ['a'] }, 400],
      [root, { object, recordIds: Array(201).fill('a') }, 400],
    ]) {
      await ok(caller.post('/security/explain', question), status);
    }
    assert.deepEqual((await explain(root, { object, recordIds: [] })).records, []);
  });
});
