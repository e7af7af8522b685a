// Record flows start once for each committed change, by any route, and loops of them end.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { crud } from '../../support/access.mjs';
import { create, newObject, ok, query } from '../../support/api.mjs';
import { onEachStore, startCluster, useCluster } from '../../support/cluster.mjs';
import { atOnce, until } from '../../support/concurrency.mjs';
import {
  columnOf,
  createNode,
  eventually,
  newFlow,
  node,
  on,
  settles,
  statusesOf,
  updateNode,
} from '../../support/flows.mjs';
import { newHook, newJournal, rule } from '../../support/logic.mjs';
import { createMany, csvOf, importFile, lookup, times, userWith } from '../../support/records.mjs';

onEachStore((store) => {
  const cluster = useCluster(store, { replicas: 2 });

  /** An object, and a flow that notes each `event` of it in a journal. */
  async function watched(event, text = '{record.name}', rest = {}) {
    const { root } = cluster;
    const object = await newObject(root, { name: 'text', n: 'number' }, rest);
    const { journal, entries } = await newJournal(root);
    const flow = await newFlow(root, on(object, event, [createNode('note', journal, { name: text })]));
    return { object, journal, entries, flow };
  }

  test('fifty rows give fifty runs, by every bulk route', async () => {
    const { root, peer, database } = cluster;
    const { object, journal } = await watched('after-update', '{record.n}');
    const ids = times(50, (index) => `r${index}`);
    await createMany(
      root,
      object,
      ids.map((id) => ({ id })),
    );
    const file = (n) => csvOf(ids.map((id) => ({ id, n })));
    const upsert = { writeMode: 'upsert', matchFields: 'id' };
    await ok(peer.post(`/data/${object}/updateMany`, { records: ids.map((id) => ({ id, data: { n: 1 } })) }));
    await ok(root.post('/batch', { operations: ids.map((id) => ({ object, action: 'update', id, data: { n: 2 } })) }));
    await ok(importFile(peer, object, file(3), upsert));
    await ok(importFile(peer, object, file(4), { ...upsert, runAutomations: false }));
    await ok(importFile(peer, object, file(5), { ...upsert, dryRun: true }));
    const counts = () => database.sql(`SELECT name, count(*) FROM ${journal} GROUP BY name ORDER BY name`);
    await settles(counts, '1|50\n2|50\n3|50');
  });

  test('the writes of hooks and cascades start flows too', async () => {
    const { root } = cluster;
    const parent = await newObject(root, { name: 'text' });
    const child = await newObject(root, { name: 'text', parent: lookup(parent, { deleteBehavior: 'cascade' }) });
    const { journal, entries } = await newJournal(root);
    for (const event of ['create', 'delete']) {
      await newFlow(root, on(child, `after-${event}`, [createNode('note', journal, { name: `${event} {name}` })]));
    }
    const addChild = `await ctx.api.object('${child}').insert({ name: 'kid', parent: ctx.result.id });`;
    await newHook(root, parent, 'afterInsert', addChild);
    await ok(root.delete(`/data/${parent}/${(await create(root, parent, {})).id}`));
    await settles(entries, ['create kid', 'delete kid']);
  });

  test('a batch that is rolled back starts nothing', async () => {
    const { root } = cluster;
    const validations = [rule('record.name == "bad"')];
    const { object, entries, flow } = await watched('before-create', '{name}', { validations });
    await ok(root.post('/batch', { operations: ['good', 'bad'].map((name) => ({ object, data: { name } })) }), 400);
    await create(root, object, { name: 'kept' });
    await settles(entries, ['kept']);
    assert.deepEqual(await statusesOf(root, flow), ['completed']);
  });

  test('ten updates of one record at once run its flow ten times, in the order of their commits', async () => {
    const { root, peer } = cluster;
    const object = await newObject(root, { n: 'number' });
    const trail = await newObject(root, { text: 'text' });
    await create(root, trail, { id: 'trail', text: '0' });
    await create(root, object, { id: 'one', n: 0 });
    const read = node('read', 'get_record', { objectName: trail, filter: { id: 'trail' }, outputVariable: 'old' });
    const append = updateNode('add', trail, { id: 'trail' }, { text: '{old.text}={previous.n} {record.n}' });
    await newFlow(root, on(object, 'after-update', [read, append]));
    await atOnce(10, (index) => ok((index % 2 ? root : peer).patch(`/data/${object}/one`, { n: index + 1 })));
    const links = async () => (await columnOf(root, trail, 'text'))[0].split(' ').slice(0, -1);
    await settles(async () => (await links()).length, 10);
    for (const link of await links()) assert.match(link, /^(\d+)=\1$/, 'each run begins where the last ended');
  });

  test('flows of many records that add to one counter lose no addition', async () => {
    const { root, peer } = cluster;
    const [object, counter] = [await newObject(root, { n: 'number' }), await newObject(root, { n: 'number' })];
    await create(root, counter, { id: 'c', n: 0 });
    const read = node('read', 'get_record', { objectName: counter, filter: { id: 'c' }, outputVariable: 'old' });
    await newFlow(
      root,
      on(object, 'after-create', [read, updateNode('add', counter, { id: 'c' }, { n: '{old.n + 1}' })]),
    );
    await atOnce(40, (index) => create(index % 2 ? root : peer, object, {}));
    await settles(() => columnOf(root, counter, 'n'), [40]);
  });

  test('hooks that add to one counter lose no addition', async () => {
    const { root, peer } = cluster;
    const [object, counter] = [await newObject(root, { n: 'number' }), await newObject(root, { n: 'number' })];
    await create(root, counter, { id: 'c', n: 0 });
    const add = `const rows = ctx.api.object('${counter}');
      await rows.update({ id: 'c', n: (await rows.findOne({ where: { id: 'c' } })).n + 1 });`;
    await newHook(root, object, 'afterInsert', add);
    await atOnce(40, (index) => create(index % 2 ? root : peer, object, {}));
    assert.deepEqual(await columnOf(root, counter, 'n'), [40]);
  });

  test('two flows that feed each other stop, and their writes stay', async () => {
    const { root } = cluster;
    const [left, right] = [await newObject(root, { n: 'number' }), await newObject(root, { n: 'number' })];
    for (const object of [left, right]) await create(root, object, { id: 'x', n: 0 });
    const feed = (from, to) =>
      newFlow(root, on(from, 'after-update', [updateNode('feed', to, { id: 'x' }, { n: '{record.n + 1}' })]));
    const flows = [await feed(left, right), await feed(right, left)];
    await ok(root.patch(`/data/${left}/x`, { n: 1 }));
    await settles(async () => [...(await columnOf(root, left, 'n')), ...(await columnOf(root, right, 'n'))], [3, 2]);
    for (const flow of flows) assert.deepEqual(await statusesOf(root, flow), ['completed']);
  });

  for (const width of [1, 3]) {
    test(`a flow that creates ${width} of its own trigger's rows ends with an error that names the loop`, async () => {
      const { root, database } = cluster;
      const object = await newObject(root, { n: 'number' });
      const flow = await newFlow(
        root,
        on(
          object,
          'after-create',
          times(width, (n) => createNode(`more${n}`, object, {})),
        ),
      );
      await create(root, object, {});
      await until(async () => (await database.count(`lockstep_task WHERE name = '${flow}'`)) === 0);
      const [failed] = await query(root, 'sys_automation_run', { where: { flow_name: flow, status: 'failed' } });
      assert.match(failed.error, new RegExp(`${flow}.*${flow}`));
      assert.ok((await database.count(object)) <= (width === 1 ? 17 : 4000));
    });
  }

  test("a run has its user's rights as they are when it runs, and a failure loses no write", async (t) => {
    const { root, database } = await startCluster(t, store, { workers: 0 });
    const [object, { journal, entries }] = [await newObject(root, { name: 'text' }), await newJournal(root)];
    const flow = await newFlow(root, on(object, 'after-create', [createNode('note', journal, { name: '{name}' })]));
    const [kept, demoted] = await atOnce(2, () => userWith(root, { [object]: crud, [journal]: crud }));
    // An import does not wait for its flows, so they stay queued.
    await ok(importFile(kept, object, 'name\nkept'));
    await ok(importFile(demoted, object, 'name\ndemoted'));
    await ok(kept.post('/auth/sign-out', {}));
    await database.sql(`DELETE FROM sys_user_permission_set WHERE user_id = '${demoted.id}'`);
    await startCluster(t, database);
    await eventually(async () => (await statusesOf(root, flow)).sort(), ['completed', 'failed']);
    assert.deepEqual([await entries(), await columnOf(root, object, 'name')], [['kept'], ['demoted', 'kept']]);
  });

  test('a save, a toggle and a delete are in force on another replica for its next write', async () => {
    const { root, peer } = cluster;
    const { object, entries, flow } = await watched('after-create');
    await create(peer, object, { name: 'saved' });
    assert.deepEqual(await entries(), ['saved']);
    await ok(root.post(`/automation/${flow}/toggle`, { enabled: false }));
    await create(peer, object, { name: 'off' });
    await ok(root.post(`/automation/${flow}/toggle`, { enabled: true }));
    await create(peer, object, { name: 'on' });
    await eventually(entries, ['on', 'saved']);
    await ok(root.delete(`/meta/flow/${flow}`));
    await create(peer, object, { name: 'deleted' });
    await settles(entries, ['on', 'saved']);
  });
});
