// What operators see of the queue and can do to it.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { create, newObject, newUser, ok, refused } from '../../support/api.mjs';
import { onEachStore, startCluster } from '../../support/cluster.mjs';
import { until } from '../../support/concurrency.mjs';
import {
  columnOf,
  createNode,
  line,
  newFlow,
  on,
  runFlow,
  settles,
  statusesOf,
  tasksOf,
  trigger,
  updateNode,
  wait,
} from '../../support/flows.mjs';
import { newHook, newJournal } from '../../support/logic.mjs';
import { scrape } from '../../support/metrics.mjs';
import { importFile } from '../../support/records.mjs';

/** A web tier alone, so that tasks stay where they are put. */
async function backlog(t, store) {
  const { root, database } = await startCluster(t, store, { workers: 0 });
  const [object, { journal, note, entries }] = [await newObject(root, { name: 'text' }), await newJournal(root)];
  const flow = await newFlow(root, on(object, 'after-create', [createNode('note', journal, { name: '{name}' })]));
  const add = (...names) => ok(importFile(root, object, ['name', ...names].join('\n')));
  return { root, database, object, flow, note, entries, add };
}

onEachStore((store) => {
  test('a web tier queues, lists and cancels, and a worker runs the rest', async (t) => {
    const { root, database, flow, entries, add } = await backlog(t, store);
    await add('confidential');
    const [task] = await tasksOf(root, 'state=waiting&kind=flow');
    assert.deepEqual([task.name, task.userId, task.failures], [flow, root.id, 0]);
    assert.doesNotMatch(JSON.stringify(task), /confidential/);
    await add('a', 'b');
    await until(async () => (await scrape(root.server, root.token))('lockstep_tasks', { kind: 'flow' }) === 3);
    await until(async () => (await scrape(root.server, root.token))('lockstep_task_oldest_due_seconds') > 0);
    await refused((await newUser(root)).post(`/tasks/${task.id}/cancel`, {}), 403, 'PERMISSION_DENIED');
    await ok(root.post(`/tasks/${task.id}/cancel`, {}));
    await refused(root.post(`/tasks/${task.id}/cancel`, {}), 404, 'RESOURCE_NOT_FOUND');
    await refused(root.get('/tasks?state=asleep'), 400, 'VALIDATION_FAILED');

    await startCluster(t, database);
    await settles(entries, ['a', 'b']);
    assert.deepEqual(await tasksOf(root, 'kind=flow'), []);
  });

  test('a dead task waits for its retry', async (t) => {
    const { root, database, entries, add } = await backlog(t, store);
    await add('a');
    await database.sql("UPDATE lockstep_task SET is_dead = true, run_at = NULL, error = 'Gave up' WHERE kind = 'flow'");
    await startCluster(t, database);
    await settles(entries, []);
    const [{ id, error }] = await tasksOf(root, 'state=dead');
    assert.equal(error, 'Gave up');
    await ok(root.post(`/tasks/${id}/retry`, {}));
    await settles(entries, ['a']);
  });

  test('an asynchronous hook outlasts a kill just after its write', async (t) => {
    const { root, database } = await startCluster(t, store, { workers: 0 });
    const [object, { journal, note }] = [await newObject(root, { name: 'text' }), await newJournal(root)];
    await newHook(root, object, 'afterInsert', note('ctx.result.name'), { async: true });
    await create(root, object, { name: 'kept' });
    await root.server.kill();
    const next = await startCluster(t, database, { replicas: 2 });
    await settles(() => columnOf(next.root, journal, 'name'), ['kept']);
  });

  test('pruning keeps a paused run, however old, and the failed ones of the last 30 days', async (t) => {
    const { root, database } = await startCluster(t, store);
    const pausing = await newFlow(root, line([wait('hold', { eventType: 'manual' })]));
    const failing = await newFlow(root, line([updateNode('fail', 'desk_company', { id: 'absent' }, { name: 'x' })]));
    await runFlow(root, pausing);
    await ok(trigger(root, failing), 400);
    const longAgo = "'2020-01-01T00:00:00.000Z'";
    await database.sql(`UPDATE sys_automation_run SET started_at = ${longAgo};
      UPDATE sys_automation_run SET finished_at = ${longAgo} WHERE finished_at IS NOT NULL`);
    await ok(trigger(root, failing), 400);
    await ok(root.post('/tasks/prune/retry', {}));
    await settles(
      async () => [await statusesOf(root, pausing), await statusesOf(root, failing)],
      [['paused'], ['failed']],
    );
  });
});
