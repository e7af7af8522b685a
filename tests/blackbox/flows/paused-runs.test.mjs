// Runs that wait at a timer or a screen are in the database, and go on once, on any replica.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { newObject, newUser, ok, refused, tally } from '../../support/api.mjs';
import { onEachStore, startCluster, useCluster } from '../../support/cluster.mjs';
import { runCommand } from '../../support/commands.mjs';
import { atOnce } from '../../support/concurrency.mjs';
import { newDatabase } from '../../support/database.mjs';
import {
  columnOf,
  createNode,
  edge,
  eventually,
  line,
  newFlow,
  node,
  on,
  plus,
  resume,
  runFlow,
  settles,
  statusesOf,
  tasksOf,
  trigger,
  updateNode,
  wait,
} from '../../support/flows.mjs';
import { newJournal } from '../../support/logic.mjs';
import { importFile } from '../../support/records.mjs';

const ask = node('ask', 'screen', {
  fields: [
    { name: 'size', label: 'Size', type: 'select', required: true, options: [{ value: 's', label: 'Small' }] },
    { name: 'count', label: 'Count', type: 'number' },
  ],
});
const timer = (timerDuration) => wait('nap', { eventType: 'timer', timerDuration });

/** A flow that notes 'before', pauses at the node, and notes `after`. */
async function pausing(root, pause, after = 'after', rest = {}) {
  const { journal, entries } = await newJournal(root);
  const graph = (name) =>
    line([createNode('a', journal, { name: 'before' }), pause, createNode('b', journal, { name })]);
  return { flow: await newFlow(root, { ...graph(after), ...rest }), entries, graph };
}

onEachStore((store) => {
  const cluster = useCluster(store, { replicas: 2 });

  test('a timer and a screen outlast the kill of every replica', async (t) => {
    const { root, database } = await startCluster(t, store, { workers: 0 });
    const [timed, asking] = [await pausing(root, timer('PT1S')), await pausing(root, ask, '{size}')];
    await runFlow(root, timed.flow);
    const { runId } = await runFlow(root, asking.flow);
    await root.server.kill();
    await sleep(1000);

    const next = await startCluster(t, database, { replicas: 3 });
    const answers = await atOnce(6, (n) =>
      resume(root.on(next.servers[n % 3]), asking.flow, runId, { inputs: { size: 's' } }),
    );
    assert.equal(tally(answers)[200], 1);
    const statuses = async () => [await statusesOf(next.root, timed.flow), await statusesOf(next.peer, asking.flow)];
    await settles(statuses, [['completed'], ['completed']]);
    assert.equal(await database.count('sys_automation_run WHERE acted_count = 2'), 2);
  });

  test('a run goes on in the definition that it began in', async () => {
    const { root, peer } = cluster;
    const { flow, entries, graph } = await pausing(root, ask, 'old');
    const { runId } = await runFlow(root, flow);
    await newFlow(root, { name: flow, ...graph('new') });
    await ok(resume(peer, flow, runId, { inputs: { size: 's' } }));
    assert.deepEqual(await entries(), ['before', 'old']);
  });

  test("only the starter or an admin resumes, under the flow's name, with values that fit", async () => {
    const { root } = cluster;
    const [starter, other] = [await newUser(root), await newUser(root)];
    const flow = await newFlow(root, { ...line([ask]), type: 'screen' });
    const another = await newFlow(root, line([]));
    const { runId } = await runFlow(starter, flow);
    const inputs = { size: 's' };
    assert.ok([403, 404].includes((await resume(other, flow, runId, { inputs })).status));
    await ok(resume(starter, another, runId, { inputs }), 404);
    for (const wrong of [{ size: 'xl' }, { size: 's', count: 'many' }, { size: 's', extra: 1 }, {}]) {
      await refused(resume(starter, flow, runId, { inputs: wrong }), 400, 'VALIDATION_ERROR');
    }
    await ok(resume(starter, flow, runId, { inputs }));
  });

  test('a pause on one path keeps the others', async () => {
    const { root } = cluster;
    const { journal, entries } = await newJournal(root);
    const graph = plus(line([ask]), [createNode('side', journal, { name: 'side' })], [edge('start', 'side')]);
    const flow = await newFlow(root, graph);
    await ok(resume(root, flow, (await runFlow(root, flow)).runId, { inputs: { size: 's' } }));
    assert.deepEqual(await entries(), ['side']);
  });

  test('a cancelled run leaves no timer, and a run that is resumed early does not go on twice', async () => {
    const { root, peer } = cluster;
    const { flow, entries } = await pausing(root, timer('PT1H'));
    const [cancelled, early] = [await runFlow(root, flow), await runFlow(root, flow)];
    const timers = async () => (await tasksOf(root, 'kind=timer')).filter(({ name }) => name === flow);
    assert.equal((await timers()).length, 2);
    await ok(peer.post(`/automation/${flow}/runs/${cancelled.runId}/cancel`, { reason: 'Not needed' }));
    await ok(resume(peer, flow, early.runId));
    assert.deepEqual([await timers(), await entries()], [[], ['after', 'before', 'before']]);
  });

  test('a retry goes on from the node that failed', async () => {
    const { root } = cluster;
    const { journal, entries } = await newJournal(root);
    const steps = [
      createNode('a', journal, { name: 'once' }),
      updateNode('b', journal, { id: 'absent' }, { name: 'x' }),
    ];
    const errorHandling = { strategy: 'retry', maxRetries: 2, backoffMs: 1 };
    const flow = await newFlow(root, { ...line(steps), errorHandling });
    await refused(trigger(root, flow), 400, 'FLOW_FAILED');
    assert.deepEqual([await entries(), await statusesOf(root, flow)], [['once'], ['failed', 'failed', 'failed']]);
  });

  test('a copy carries waiting tasks and paused runs to the other store', async (t) => {
    const { root, database } = await startCluster(t, store, { workers: 0 });
    const [timed, asking] = [await pausing(root, timer('PT1S')), await pausing(root, ask)];
    const [object, { journal }] = [await newObject(root, { n: 'number' }), await newJournal(root)];
    await newFlow(root, on(object, 'after-write', [createNode('note', journal, { name: '{n}' })]));
    await runFlow(root, timed.flow);
    const { runId } = await runFlow(root, asking.flow);
    await ok(importFile(root, object, 'id,n\nx,1\nx,2', { writeMode: 'upsert', matchFields: 'id' }));
    await root.server.stop();

    const copy = await newDatabase(store === 'sqlite' ? 'postgres' : 'sqlite');
    const { status, stdout, stderr } = await runCommand(['copy', database.url, copy.url]);
    assert.equal(status, 0, stderr);
    assert.match(stdout + stderr, /--no-outbound/);
    const next = await startCluster(t, copy);
    await ok(resume(next.root, asking.flow, runId, { inputs: { size: 's' } }));
    await eventually(() => statusesOf(next.root, timed.flow), ['completed']);
    await settles(() => columnOf(next.root, journal, 'name'), ['1', '2']);
  });
});
