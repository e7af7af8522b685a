// A record's comments and activity, which only its readers see.
import assert from 'node:assert/strict';
import { before, test } from 'node:test';

import { allow, crud, policy, share } from '../../support/access.mjs';
import { create, newObject, newUser, ok, query, refused } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';
import { newHook } from '../../support/logic.mjs';
import { importFile, optionsOf } from '../../support/records.mjs';

const denied = (call) => refused(call, 403, 'PERMISSION_DENIED');
const fields = {
  name: 'text',
  n: 'number',
  stage: { type: 'select', label: 'Stage', trackHistory: true, options: optionsOf({ new: 'New', won: 'Won' }) },
  pay: { type: 'number', label: 'Pay', trackHistory: true },
};

const comment = (caller, thread_id, rest) => caller.post('/data/sys_comment', { thread_id, body: 'Hello', ...rest });
const commentsOn = async (caller, object) =>
  (await query(caller, 'sys_comment', { where: { object_name: object } })).map(({ body }) => body).sort();
const activityOn = async (caller, object) =>
  (await query(caller, 'sys_activity', { where: { object_name: object } })).map(({ summary }) => summary).sort();

onEachStore((store) => {
  const cluster = useCluster(store);
  let root, owner, guest;
  before(async () => {
    ({ root } = cluster);
    [owner, guest] = await Promise.all([newUser(root), newUser(root)]);
  });

  /** An object that both users may work with, and a record `x` of the owner's. */
  async function deal(sharingModel, rest, guestRules = () => ({})) {
    const object = await newObject(root, fields, { label: 'Deal', sharingModel, ...rest });
    await allow(root, owner, { [object]: crud });
    await allow(root, guest, { [object]: crud }, guestRules(object));
    await create(owner, object, { id: 'x', name: 'Mill', stage: 'new', n: 1 });
    return object;
  }

  test('a feed is seen by those who may read its record, and by nobody else', async () => {
    const object = await deal('private');
    const { id } = await ok(comment(owner, `${object}:x`), 201);
    const seen = async () => [await commentsOn(guest, object), await activityOn(guest, object)];
    assert.deepEqual(await seen(), [[], []]);
    await ok(guest.get(`/data/sys_comment/${id}`), 404);
    await denied(guest.patch(`/data/sys_comment/${id}`, { reactions: '{}' }));
    for (const thread of [`${object}:x`, `${object}:none`, 'none:x', object, `sys_user:${guest.id}`, 5]) {
      await refused(comment(guest, thread), 403, 'RECORD_NOT_ACCESSIBLE');
    }

    const given = await ok(share(owner, object, 'x', guest), 201);
    await ok(comment(guest, `${object}:x`, { body: 'Thanks', parent_id: id }), 201);
    assert.deepEqual(await seen(), [['Hello', 'Thanks'], ['Created Deal "Mill"']]);
    await ok(owner.delete(`/data/${object}/x/shares/${given.id}`), 204);
    assert.deepEqual(await seen(), [[], []]);
    assert.deepEqual(await commentsOn(await newUser(root), object), []);
  });

  test('a row policy hides a feed with its record', async () => {
    const object = await deal('public_read', {}, (name) => ({ rowLevelSecurity: [policy(name, 'select', 'n > 1')] }));
    await ok(comment(owner, `${object}:x`), 201);
    assert.deepEqual([await commentsOn(guest, object), await activityOn(guest, object)], [[], []]);
    await ok(owner.patch(`/data/${object}/x`, { n: 2 }));
    assert.deepEqual(await commentsOn(guest, object), ['Hello']);
  });

  test('a comment is signed by the server, reworded only by its author, and takes anyone’s reactions', async () => {
    const object = await deal('public_read');
    const forged = { author_id: guest.id, author_name: 'Someone Else', record_id: 'y' };
    const { id, record } = await ok(comment(owner, `${object}:x`, forged), 201);
    const { name } = (await ok(owner.get(`/data/sys_user/${owner.id}`))).record;
    assert.deepEqual([record.author_id, record.author_name, record.record_id], [owner.id, name, 'x']);
    const path = `/data/sys_comment/${id}`;
    for (const other of [guest, root]) await denied(other.patch(path, { body: 'Changed' }));
    await denied(owner.patch(path, { thread_id: `${object}:y` }));
    assert.equal((await ok(guest.patch(path, { reactions: '{"+":["a"]}' }))).record.is_edited, false);
    assert.equal((await ok(owner.patch(path, { body: 'Changed' }))).record.is_edited, true);
    await denied(guest.delete(path));
    await ok(root.delete(path));
    await refused(comment(owner, undefined), 400, 'VALIDATION_FAILED');
  });

  test('an import of comments checks the record of each', async () => {
    const [open, closed] = [await deal('public_read'), await deal('private')];
    await allow(root, guest, { sys_comment: { allowCreate: true, allowExport: true } });
    const report = await ok(importFile(guest, 'sys_comment', `thread_id,body\n${open}:x,A\n${closed}:x,B\n`));
    assert.deepEqual([report.created, report.results[1].code], [1, 'RECORD_NOT_ACCESSIBLE']);
  });

  test('a tracked field gets an entry of its own, which is hidden with the field', async () => {
    const hidden = (name) => ({ fields: { [`${name}.pay`]: { readable: false, editable: false } } });
    const object = await deal('public_read', {}, hidden);
    await ok(owner.patch(`/data/${object}/x`, { stage: 'won', pay: 9000 }));
    await ok(owner.patch(`/data/${object}/x`, { stage: 'won', pay: 9000, n: 1 }));
    await ok(owner.patch(`/data/${object}/x`, { n: 2 }));
    const open = ['Created Deal "Mill"', 'Stage: New → Won', 'Updated Deal "Mill"'];
    assert.deepEqual(await activityOn(guest, object), open);
    assert.deepEqual(await activityOn(owner, object), [...open, 'Pay: (empty) → 9000'].sort());
  });

  test('a hidden title is in no entry that its reader sees', async () => {
    const hidden = (name) => ({ fields: { [`${name}.name`]: { readable: false, editable: false } } });
    assert.deepEqual(await activityOn(guest, await deal('public_read', {}, hidden)), []);
  });

  test('a feed goes with its record, and a record that takes the id does not inherit it', async () => {
    const object = await deal('private');
    await ok(comment(owner, `${object}:x`), 201);
    await ok(owner.delete(`/data/${object}/x`));
    await create(guest, object, { id: 'x', name: 'Farm' });
    assert.deepEqual([await commentsOn(root, object), await activityOn(guest, object)], [[], ['Created Deal "Farm"']]);
    assert.deepEqual(await activityOn(owner, object), ['Deleted Deal "Mill"']);
    assert.deepEqual(await activityOn(root, object), ['Created Deal "Farm"', 'Deleted Deal "Mill"']);
  });

  test('a write that is undone leaves no entry, and nobody writes one by hand', async () => {
    const object = await deal('public_read');
    await newHook(root, object, 'afterUpdate', 'throw new Error("No.")');
    assert.notEqual((await owner.patch(`/data/${object}/x`, { stage: 'won' })).status, 200);
    assert.deepEqual(await activityOn(root, object), ['Created Deal "Mill"']);
    await ok(root.post('/data/sys_activity', { summary: 'Forged' }), 405);
  });

  test('a long title is cut between two characters', async () => {
    const object = await newObject(root, fields, { label: 'Deal' });
    await create(root, object, { name: '€'.repeat(100) });
    assert.deepEqual(await activityOn(root, object), [`Created Deal "${'€'.repeat(66)}…"`]);
  });

  test('an object can do without either', async () => {
    const object = await deal('public_read', { enable: { feeds: false, activities: false } });
    await refused(comment(owner, `${object}:x`), 403, 'RECORD_NOT_ACCESSIBLE');
    assert.equal(await cluster.database.count(`sys_activity WHERE object_name = '${object}'`), 0);
  });
});
