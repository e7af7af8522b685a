// Actions, and changes to hooks and actions as another replica sees them.
import assert from 'node:assert/strict';
import { before, test } from 'node:test';

import { allow, crud } from '../../support/access.mjs';
import { create, newObject, newUser, ok, query, refused, unique } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';
import { until } from '../../support/concurrency.mjs';
import { action, newAction, newHook, newJournal, pure, rule, saveHook } from '../../support/logic.mjs';
import { optionsOf, valuesOf } from '../../support/records.mjs';

const resultOf = async (call) => (await ok(call, 200)).data;

onEachStore((store) => {
  const cluster = useCluster(store, { replicas: 2 });
  let root, user;
  before(async () => {
    ({ root } = cluster);
    user = await newUser(root);
  });

  test('a saved action answers under its object, or else under global', async () => {
    const object = await newObject(root, { name: 'text' });
    await create(root, object, { id: 'x', name: 'Named' });
    const own = await newAction(root, 'return [ctx.record.name, input.recordId];', { objectName: object });
    const global = await newAction(root, 'return input.n * 2;');
    assert.deepEqual(await resultOf(root.post(`${own}/x`, {})), ['Named', 'x']);
    assert.equal(await resultOf(user.post(global, { params: { n: 4 } })), 8);
    for (const path of [own.replace(object, 'global'), own.replace(object, 'desk_ticket')]) {
      await refused(root.post(path, {}), 404, 'RESOURCE_NOT_FOUND');
    }
  });

  test('a refusal that escapes a body quotes no record that the caller cannot read', async () => {
    const machine = rule(undefined, { type: 'state_machine', field: 'name', transitions: { confidential: [] } });
    const object = await newObject(root, { name: 'text' }, { sharingModel: 'private', validations: [machine] });
    await create(root, object, { id: 'x', name: 'confidential' });
    const path = await newAction(
      root,
      `await ctx.api.object('${object}').update({ id: 'x', name: 'z' }, input.options);`,
    );
    for (const [options, status, code] of [
      [{ expectedVersion: 'old' }, 409, 'CONCURRENT_UPDATE'],
      [{}, 400, 'VALIDATION_FAILED'],
    ]) {
      assert.doesNotMatch((await refused(user.post(path, { params: { options } }), status, code)).text, /confidential/);
    }
  });

  test("a hook under an action has the action's permissions, later too, unless it runs as the user", async () => {
    const { note, entries } = await newJournal(root);
    const [inheriting, pinned] = [await newObject(root, { n: 'number' }), await newObject(root, { n: 'number' })];
    await newHook(root, inheriting, 'afterInsert', note("'later'"), { async: true });
    await newHook(root, pinned, 'afterInsert', note("'pinned'"), { runAs: 'user' });
    const path = await newAction(root, 'await ctx.api.object(input.into).insert({});');
    await refused(user.post(path, { params: { into: pinned } }), 403, 'PERMISSION_DENIED');
    await ok(user.post(path, { params: { into: inheriting } }));
    await until(async () => (await entries()).length > 0);
    assert.deepEqual(await entries(), ['later']);
  });

  test('a body may be an expression, and may upsert and write many', async () => {
    const doubling = await newAction(root, { language: 'expression', source: 'input.n * 2 // twice' });
    assert.equal(await resultOf(user.post(doubling, { params: { n: 4 } })), 8);
    const object = await newObject(root, { n: 'number' });
    const path = await newAction(
      root,
      `const rows = ctx.api.object('${object}');
       for (const row of [{ id: 'a', n: 0 }, { id: 'a', n: 1 }, { id: 'b', n: 1 }, { n: 2 }]) await rows.upsert(row);
       return [await rows.updateMany({ n: 3 }, { where: { n: 1 } }), await rows.deleteMany({ where: { n: 2 } })];`,
    );
    assert.deepEqual(await resultOf(user.post(path, {})), [2, 1]);
    assert.deepEqual(await valuesOf(root, object, 'n'), { a: 3, b: 3 });
  });

  test('a body is given no record that the caller cannot read, and no hidden field', async () => {
    const object = await newObject(root, { name: 'text', note: 'text' }, { sharingModel: 'private' });
    await allow(root, user, { [object]: crud }, { fields: { [`${object}.note`]: { readable: false } } });
    await create(root, object, { id: 'foreign' });
    await create(root, object, { id: 'own', note: 'confidential', owner_id: user.id });
    const path = await newAction(root, 'return [input.recordId, ctx.record.note];', { objectName: object });
    assert.deepEqual(await resultOf(user.post(path, { recordId: 'own' })), ['own', null]);
    for (const call of [
      user.post(`${path}/foreign`, {}),
      user.post(path, { recordId: 'foreign' }),
      user.post(`${path}/a%00b`, {}),
    ]) {
      await refused(call, 404, 'RECORD_NOT_FOUND');
    }
    const smuggled = await user.post(`${path}/own`, { params: { recordId: 'foreign' } });
    assert.deepEqual(await resultOf(smuggled), ['own', null]);
  });

  test('an update action patches as the caller, under rules and hooks', async () => {
    const patch = action('close', undefined, {
      operation: 'update',
      patch: { state: 'closed' },
      params: [{ name: 'n', type: 'number' }],
    });
    const object = await newObject(
      root,
      { state: 'text', n: 'number' },
      { sharingModel: 'public_read', actions: [patch], validations: [rule('record.n == 13')] },
    );
    await newHook(root, object, 'beforeUpdate', pure("ctx.input.state += '!';"));
    await allow(root, user, { [object]: crud });
    await create(root, object, { id: 'foreign' });
    await create(user, object, { id: 'own' });
    const path = `/actions/${object}/close`;
    await refused(user.post(path, {}), 400, 'VALIDATION_ERROR');
    await refused(user.post(`${path}/foreign`, {}), 403, 'PERMISSION_DENIED');
    await refused(user.post(`${path}/own`, { params: { n: 13 } }), 400, 'VALIDATION_FAILED');
    await refused(user.post(`${path}/own`, { params: { state: 'other' } }), 400, 'VALIDATION_ERROR');
    const { record, ...rest } = await resultOf(user.post(`${path}/own`, { params: { n: 2 } }));
    assert.deepEqual([rest, record.n], [{ operation: 'update', object, id: 'own' }, 2]);
    assert.deepEqual(await valuesOf(root, object, 'state'), { foreign: null, own: 'closed!' });
  });

  test('params are not coerced', async () => {
    const options = optionsOf({ red: 'Red', blue: 'Blue' });
    for (const [param, good, ...bad] of [
      [{ type: 'number', required: true }, 0, '1', null, [1]],
      [{ type: 'boolean', required: true }, false, 'true', 0],
      [{ type: 'text' }, 'é', 1, {}],
      [{ type: 'date' }, '2024-02-29', '2023-02-29', 20240229],
      [{ type: 'select', options }, 'red', 'Red', ['red']],
      [{ type: 'multiselect', options }, ['red'], ['red', 'green'], 'red'],
    ]) {
      const path = await newAction(root, 'return input.v;', { params: [{ name: 'v', ...param }] });
      assert.deepEqual(await resultOf(user.post(path, { params: { v: good } })), good);
      for (const v of bad) await refused(user.post(path, { params: { v } }), 400, 'VALIDATION_ERROR');
    }
  });

  test('an action is one transaction, a crash tells nothing, and the caller owns what it inserts', async () => {
    const { journal, note, entries } = await newJournal(root);
    for (const [ending, status, code] of [
      ["throw 'No';", 400, 'VALIDATION_ERROR'],
      ["throw Object.assign(new Error('No'), { code: 'RECORD_LOCKED', status: 409 });", 409, 'RECORD_LOCKED'],
      ["throw Object.assign(new Error('No'), { code: 'OWN_CODE', status: 200 });", 400, 'VALIDATION_ERROR'],
      ['null.confidential;', 500, 'INTERNAL_ERROR'],
      ['confidential();', 500, 'INTERNAL_ERROR'],
      ['const confidential = {}; confidential.self = confidential; return confidential;', 500, 'INTERNAL_ERROR'],
      ['await new Promise(() => {});', 500, 'INTERNAL_ERROR'],
    ]) {
      const { text } = await refused(user.post(await newAction(root, note("'undone'") + ending), {}), status, code);
      assert.doesNotMatch(text, /confidential|TypeError|ReferenceError/);
    }
    assert.deepEqual(await entries(), []);
    await ok(user.post(await newAction(root, note("'kept'")), {}));
    const [{ owner_id, created_by }] = await query(root, journal);
    assert.deepEqual([owner_id, created_by], [user.id, user.id]);
  });

  test('ctx.api changes many records through update', async () => {
    const { journal, entries } = await newJournal(root);
    const path = await newAction(
      root,
      `const journal = ctx.api.object('${journal}');
      await journal.insert([{ name: 'a' }, { name: 'a' }, { name: 'b' }]);
      return await journal.update({ name: 'c' }, { where: { name: 'a' }, multi: true });`,
    );
    assert.deepEqual([await resultOf(user.post(path, {})), await entries()], [2, ['b', 'c', 'c']]);
  });

  const applying = (assertState) => async (change, expected) => {
    await (typeof change === 'string' ? cluster.database.sql(change) : ok(change));
    await assertState(expected);
  };
  const edit = (name, from, to) =>
    `UPDATE sys_metadata SET metadata = replace(metadata, '${from}', '${to}') WHERE name = '${name}'`;

  test('a changed or deleted hook bites at once on another replica', async () => {
    const object = await newObject(root, { name: 'text' });
    const name = unique('hook');
    const save = (stamp, on = object) => saveHook(root, name, on, 'beforeInsert', pure(`ctx.input.name = '${stamp}';`));
    const after = applying(async (stamp) => assert.equal((await create(cluster.peer, object, {})).name, stamp));
    await after(save('first'), 'first');
    await after(save('second'), 'second');
    await after(save('elsewhere', 'desk_company'), null);
    await after(root.post(`/meta/hook/${name}/rollback`, { toVersion: 1 }), 'first');
    await after(edit(name, 'first', 'third'), 'third');
    await after(root.delete(`/meta/hook/${name}`), null);
    await after(save('fourth', '*'), 'fourth');
    await after(`DELETE FROM sys_metadata WHERE name = '${name}'`, null);
  });

  test('a hook that SQL has broken stops the writes that it guards', async () => {
    const object = await newObject(root, { name: 'text' });
    for (const [from, to, code] of [
      ['let fine', 'let let', 'INTERNAL_ERROR'],
      ['true || true', 'true ||', 'OBJECT_BROKEN'],
    ]) {
      const name = await newHook(root, object, 'beforeInsert', pure('let fine;'), { condition: 'true || true' });
      await create(cluster.peer, object, {});
      await cluster.database.sql(edit(name, from, to));
      assert.equal((await cluster.peer.post(`/data/${object}`, {})).body.code, code);
      await ok(root.delete(`/meta/hook/${name}`));
    }
    assert.equal((await query(root, object)).length, 2);
  });

  test('an action that is changed, switched off or deleted bites at once on another replica', async () => {
    const path = await newAction(root, "return 'first';");
    const name = path.split('/').at(-1);
    const after = applying(async (expected) => {
      const { body } = await cluster.peer.post(path, {});
      assert.equal(body.data ?? body.error.code, expected);
    });
    const turn = (enabled) => root.post(`/actions/_activation/global/${name}`, { enabled });
    await after(turn(true), 'first');
    await after(turn(false), 'ACTION_DISABLED');
    await after(root.put(`/meta/action/${name}`, action(name, "return 'second';")), 'ACTION_DISABLED');
    await after(turn(true), 'second');
    await after(`UPDATE sys_metadata_activation SET active = false WHERE name = '${name}'`, 'ACTION_DISABLED');
    await after(`DELETE FROM sys_metadata_activation WHERE name = '${name}'`, 'second');
    await after(edit(name, 'second', 'third'), 'third');
    await after(root.delete(`/meta/action/${name}`), 'RESOURCE_NOT_FOUND');
  });
});
