// A schedule fires once for each due time in the whole cluster, and once to catch up.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { ok, query } from '../../support/api.mjs';
import { onEachStore, startCluster } from '../../support/cluster.mjs';
import { until } from '../../support/concurrency.mjs';
import { createNode, eventually, line, newFlow, settles, tasksOf, updateNode } from '../../support/flows.mjs';
import { newJournal } from '../../support/logic.mjs';

const everySecond = '* * * * * *';

async function scheduled(root, schedule, steps = []) {
  const { journal } = await newJournal(root);
  const graph = (when) => ({
    type: 'schedule',
    runAs: 'system',
    ...line([createNode('note', journal, { name: 'tick' }), ...steps], { schedule: when }),
  });
  return { flow: await newFlow(root, graph(schedule)), journal, graph };
}

onEachStore((store) => {
  test('three replicas, one of them killed, run each due time once', async (t) => {
    const { root, servers, database } = await startCluster(t, store, { replicas: 3 });
    const { flow, journal } = await scheduled(root, everySecond);
    await until(async () => (await database.count(journal)) >= 2);
    await servers[2].kill();
    await until(async () => (await database.count(journal)) >= 4);
    for (const server of servers.slice(0, 2)) await server.stop();

    const ticks = (await database.sql('SELECT id FROM sys_flow_dispatch')).split('\n');
    for (const id of ticks) assert.match(id, new RegExp(`^schedule:${flow}:.*\\.000Z$`));
    const waiting = await database.count("lockstep_task WHERE kind = 'scheduled_flow'");
    assert.equal((await database.count(journal)) + waiting, ticks.length);
  });

  test('after ten missed periods one run catches up', async (t) => {
    const { root, database } = await startCluster(t, store, { workers: 0 });
    const { flow, journal } = await scheduled(root, { type: 'interval', intervalMs: 3_600_000 });
    await until(async () => (await tasksOf(root, 'kind=flow_schedule')).length === 1);
    const [first] = await tasksOf(root, 'kind=flow_schedule');
    await root.server.stop();
    const past = new Date(Date.now() - 10.5 * 3_600_000).toISOString();
    await database.sql(`UPDATE lockstep_task SET run_at = '${past}', due_at = '${past}',
      payload = replace(payload, '${first.runAt}', '${past}') WHERE kind = 'flow_schedule'`);

    const next = await startCluster(t, database, { replicas: 2 });
    await settles(() => database.count(journal), 1);
    const [{ runAt }] = await tasksOf(next.root, 'kind=flow_schedule');
    assert.equal(Date.parse(runAt), Date.parse(past) + 11 * 3_600_000, 'the schedule keeps its phase');
    const [job] = await query(next.root, 'sys_job', { where: { name: `flow-schedule:${flow}` } });
    assert.deepEqual([job.run_count, job.last_status], [1, 'success']);
  });

  test('an edit binds the next run, and a flow that is off or gone has none', async (t) => {
    const { root, peer, database } = await startCluster(t, store, { replicas: 2 });
    const daily = { type: 'cron', expression: '30 2 * * *', timezone: 'Asia/Tokyo' };
    const { flow, journal, graph } = await scheduled(root, '0 0 29 2 *');
    const dueTimes = async () => (await tasksOf(root, 'kind=flow_schedule')).map(({ runAt }) => runAt.slice(11));
    await eventually(dueTimes, ['00:00:00.000Z']);
    await newFlow(peer, { name: flow, ...graph(daily) });
    await eventually(dueTimes, ['17:30:00.000Z']);
    const [standing] = await tasksOf(root, 'kind=flow_schedule');
    await ok(root.post(`/tasks/${standing.id}/retry`, {}), 409);
    await ok(peer.post(`/automation/${flow}/toggle`, { enabled: false }));
    await eventually(dueTimes, []);
    await ok(peer.post(`/automation/${flow}/toggle`, { enabled: true }));
    await newFlow(peer, { name: flow, ...graph(everySecond) });
    await until(async () => (await database.count(journal)) > 0);
    await ok(root.delete(`/automation/${flow}`));
    await eventually(dueTimes, []);
  });

  test('a single time that has passed fires once, and not again at the next boot', async (t) => {
    const { root, database } = await startCluster(t, store);
    const { journal } = await scheduled(root, { type: 'once', at: '2020-01-01T00:00:00.000Z' });
    await eventually(() => database.count(journal), 1);
    await root.server.stop();
    await startCluster(t, database);
    await settles(() => database.count(journal), 1, 1500);
  });

  test('a failed run counts as failed', async (t) => {
    const { root } = await startCluster(t, store);
    const { flow } = await scheduled(root, '0 0 29 2 *', [
      updateNode('fail', 'desk_company', { id: 'absent' }, { name: 'x' }),
    ]);
    const name = `flow-schedule:${flow}`;
    const job = async () => (await query(root, 'sys_job', { where: { name } }))[0];
    await until(job);
    await ok(root.post(`/jobs/${name}/run`, {}));
    await eventually(async () => [(await job()).last_status, (await job()).failure_count], ['failed', 1]);
  });
});
