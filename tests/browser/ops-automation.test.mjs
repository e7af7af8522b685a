// The operator's page: tasks, and runs on their flows' graphs.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { assign, chain, create as creates, definition, edge, line, node, plus, wait } from '../conformance/flows.mjs';
import { adminLogin, create, newObject, ok } from '../support/api.mjs';
import { useCluster } from '../support/cluster.mjs';
import { until } from '../support/concurrency.mjs';
import { namesIn, newHook, newJournal, saveHook } from '../support/logic.mjs';
import { regionOf, signIn, useOpsPage } from './ops-page.mjs';

const openPage = useOpsPage();

const markup = '<img src=x onerror=alert(1)>';
const hour = { eventType: 'timer', timerDuration: 'PT1H' };
const labelled = (label, one) => ({ ...one, label });

/** A flow with each kind of region and of edge. Its loop fails for a name that is taken, and catches that. */
function shipping(object) {
  const book = (id, name) => creates(id, object, { name });
  const attempt = node('attempt', 'try_catch', {
    try: chain(labelled('Book a parcel', book('book', '{item}'))),
    catch: chain(labelled('Note the clash', assign('clash', { clashed: '{item}' }))),
  });
  const branches = [
    { name: 'Warehouse', ...chain(assign('pick', { picked: true }), assign('pack', { packed: true })) },
    chain(assign('invoice', { invoiced: true })),
  ];
  const conditions = [
    { label: 'many', expression: 'size(items) > 1' },
    { label: 'none', expression: 'size(items) == 0' },
  ];
  const main = line([
    labelled(markup, node('size', 'decision', { conditions })),
    labelled('Each item', node('each', 'loop', { collection: '{items}', body: chain(attempt) })),
    labelled('Prepare', node('prepare', 'parallel', { branches })),
    labelled('Book the van', book('van', 'a')),
  ]);
  main.edges[1].label = 'many';
  return {
    label: 'Ship an order',
    variables: [{ name: 'items', type: 'list', isInput: true }],
    ...plus(
      main,
      [labelled('Wait for a van', wait('pause', hour)), labelled('Book another', book('spare', 'b'))],
      [
        edge('size', 'end', { label: 'none' }),
        edge('van', 'pause', { type: 'fault' }),
        edge('pause', 'spare'),
        edge('spare', 'size', { type: 'back', label: 'again' }),
      ],
    ),
  };
}

const graphOf = ({ page }) => page.getByRole('group', { name: 'Graph' });

/** What a screen reader hears of the graph's nodes (`group`) or edges (`img`). */
async function labelsIn(window, role) {
  const found = await graphOf(window).getByRole(role).all();
  return (await Promise.all(found.map((one) => one.getAttribute('aria-label')))).sort();
}

/** The box of each node, by its label. Fails if two overlap, unless one holds the other. */
async function boxesIn(window) {
  const boxes = {};
  for (const one of await graphOf(window).getByRole('group').all()) {
    const { x, y, width, height } = await one.boundingBox();
    boxes[(await one.getAttribute('aria-label')).split(':')[0]] = { x, y, right: x + width, bottom: y + height };
  }
  for (const [name, a] of Object.entries(boxes)) {
    for (const [other, b] of Object.entries(boxes)) {
      const isApart = a.right < b.x || b.right < a.x || a.bottom < b.y || b.bottom < a.y;
      assert.ok(a === b || isApart || holds(a, b) || holds(b, a), `${name} overlaps ${other}`);
    }
  }
  return boxes;
}

const holds = (a, b) => a.x < b.x && a.right > b.right && a.y < b.y && a.bottom > b.bottom;

describe('two replicas', () => {
  const cluster = useCluster('postgres', { replicas: 2 });
  const save = (name, flow) => ok(cluster.peer.put(`/automation/${name}`, definition(flow, name)));
  const start = async (name, params) => (await ok(cluster.peer.post(`/automation/${name}/trigger`, { params }))).data;
  const runsOf = async (name) => (await ok(cluster.root.get(`/automation/${name}/runs`))).data.runs;

  test('dead and waiting tasks are retried, run and cancelled', async (t) => {
    const { root, servers } = cluster;
    const object = await newObject(root, { name: 'text' });
    const { note, entries } = await newJournal(root);
    const failing = `throw new Error('No line for ' + ctx.input.name + ' ${markup}');`;
    const hook = await newHook(root, object, 'afterInsert', failing, { async: true });
    for (const name of ['kept', 'dropped']) await create(root, object, { name });
    for (const name of ['remind', 'escalate']) {
      await save(name, line([wait('pause', hour)]));
      await start(name);
    }
    await save('yearly', { type: 'schedule', ...line([], { schedule: '0 0 29 2 *' }) });

    const admin = await openPage(t, servers[0]);
    const { page, dialog } = admin;
    const [dead, waiting] = ['Dead tasks', 'Waiting tasks'].map((name) => regionOf(admin, name));
    const press = (row, name) => admin.row(row).getByRole('button', { name }).click();
    await signIn(admin, adminLogin);
    await admin.click('Tasks', 'link');
    for (const name of ['kept', 'dropped']) await dead.getByText(`No line for ${name} ${markup}`).waitFor();
    await waiting.getByRole('link', { name: 'yearly' }).waitFor();
    assert.equal(await page.locator('main img').count(), 0);
    await admin.picture('ops-tasks');

    await ok(saveHook(root, hook, object, 'afterInsert', note('ctx.input.name'), { async: true }));
    await press('dropped', 'Cancel');
    await admin.click('Go back');
    await press('kept', 'Retry');
    await admin.sends('POST /tasks/', () => admin.click('Retry now'));
    await until(async () => (await entries()).length > 0);
    await press('dropped', 'Cancel');
    await admin.sends('POST /tasks/', () => admin.click('Cancel the task'));
    await dead.getByText('No task has failed for good.').waitFor();
    assert.deepEqual(await entries(), ['kept']);

    await press('remind', 'Run now');
    await admin.click('Run it');
    await until(async () => (await runsOf('remind'))[0].status === 'completed');

    // Running a schedule now does not use up its next tick.
    const tick = async () => (await ok(root.get('/tasks?kind=flow_schedule'))).data.tasks[0].runAt;
    const next = await tick();
    await press('yearly', 'Run now');
    await admin.click('Run it');
    await until(async () => (await runsOf('yearly')).length === 1);
    assert.equal(await tick(), next);

    // Another operator is quicker.
    await press('escalate', 'Cancel');
    const [timer] = (await ok(root.get('/tasks?kind=timer'))).data.tasks;
    await ok(root.post(`/tasks/${timer.id}/cancel`, {}));
    await admin.click('Cancel the task');
    await dialog.getByRole('alert').getByText('There is no task').waitFor();
    assert.deepEqual(admin.takeProblems(), [`404 POST /tasks/${timer.id}/cancel`]);
    await admin.click('Go back');

    for (let count = 0; count < 25; count += 1) await start('escalate');
    await waiting.getByText('1–25 of 27').waitFor();
    await admin.click('Next');
    await waiting.getByText('26–27 of 27').waitFor();
    await waiting.getByRole('link', { name: 'escalate' }).first().click();
    await page.getByRole('heading', { name: 'escalate paused' }).waitFor();
  });

  test("a run is drawn on its flow's graph as it goes on", async (t) => {
    const { root, servers } = cluster;
    const object = await newObject(root, { name: { type: 'text', unique: true } });
    await save('ship', shipping(object));
    const { runId } = await start('ship', { items: ['a', 'b', 'a'] });

    const admin = await openPage(t, servers[0], '/#/runs');
    const { page } = admin;
    await page.setViewportSize({ width: 1280, height: 1500 });
    await signIn(admin, adminLogin);
    await page.getByLabel('Flow').selectOption('ship');
    await page.getByRole('heading', { name: 'Ship an order paused' }).waitFor();
    assert.deepEqual(await labelsIn(admin, 'group'), [
      `${markup}: done`,
      'Book a parcel: 1 of 3 failed',
      'Book another: not reached',
      'Book the van: failed',
      'Each item: done',
      'Note the clash: done',
      'Prepare: done',
      'Wait for a van: paused',
      'attempt: done ×3',
      'end: not reached',
      'invoice: done',
      'pack: done',
      'pick: done',
      'start: done',
    ]);
    assert.deepEqual(await labelsIn(admin, 'img'), [
      'each to prepare: taken ×1',
      'pause to spare: not taken',
      'pick to pack: taken ×1',
      'prepare to van: taken ×1',
      'size to each: taken ×1',
      'size to end: not taken',
      'spare to size: not taken',
      'start to size: taken ×1',
      'van to end: not taken',
      'van to pause: taken ×1',
    ]);
    const boxes = await boxesIn(admin);
    assert.ok(holds(boxes['Each item'], boxes.attempt) && holds(boxes.attempt, boxes['Note the clash']));
    assert.ok(boxes.pack.y > boxes.pick.bottom && boxes.invoice.x > boxes.pick.right);
    await admin.row('each, item 3').waitFor();
    assert.equal(await page.locator('main img').count(), 0);
    await admin.picture('ops-run');

    await ok(root.post(`/automation/ship/runs/${runId}/resume`, {}), 400);
    await page.getByRole('heading', { name: 'Ship an order failed' }).waitFor();
    const [{ error, steps }] = await runsOf('ship');
    await admin.sees(error);
    await graphOf(admin)
      .getByRole('group', { name: 'Book another: failed' })
      .getByText(steps.at(-1).error.message)
      .waitFor();
    assert.ok((await labelsIn(admin, 'img')).includes('van to pause: taken ×1'));

    // The latest run is shown as it comes. An edit of the flow does not change the picture of one that has paused.
    await start('ship', { items: [] });
    await page.getByRole('heading', { name: 'Ship an order completed' }).waitFor();
    const taken = (await labelsIn(admin, 'img')).filter((text) => !text.endsWith('not taken'));
    assert.deepEqual(taken, ['size to end: taken ×1', 'start to size: taken ×1']);
    await save('ship', line([]));
    await page.getByLabel('Status').selectOption('failed');
    await page.getByRole('heading', { name: 'Ship an order failed' }).waitFor();
    await graphOf(admin).getByText('Book another').waitFor();
    await page.emulateMedia({ colorScheme: 'dark' });
    await admin.picture('ops-run-dark');

    await page.setViewportSize({ width: 420, height: 1300 });
    assert.ok(await page.evaluate('document.documentElement.scrollWidth <= innerWidth'));
    assert.deepEqual(await namesIn(root, object), ['a', 'b']);
  });

  test('saved positions are kept, a long loop is counted whole, and a paused run is cancelled', async (t) => {
    const { servers } = cluster;
    const collection = Array.from({ length: 250 }, (_, index) => index);
    const loop = node('each', 'loop', { collection, body: chain(assign('count', { last: '{item}' })) });
    const flow = plus(line([loop, wait('pause', hour)]), [], [edge('start', 'end', { condition: 'false' })]);
    const places = [
      [0, 0],
      [150, 0],
      [300, 0],
      [300, 100],
    ];
    flow.nodes.forEach((one, index) => (one.position = { x: places[index][0], y: places[index][1] }));
    await save('placed', flow);
    const { runId } = await start('placed');

    const admin = await openPage(t, servers[0], `/#/runs/placed/${runId}`);
    await signIn(admin, adminLogin);
    await graphOf(admin).getByText('done ×250').waitFor();
    await admin.sees('The first 200 steps are kept.');
    const { start: first, each, pause, end } = await boxesIn(admin);
    assert.ok(first.right < each.x && each.right < pause.x && pause.bottom < end.y);
    assert.deepEqual([each.y, pause.y, end.x].map(Math.round), [first.y, first.y, pause.x].map(Math.round));
    await admin.picture('ops-run-placed');

    await admin.click('Cancel');
    await admin.click('Cancel the run');
    await graphOf(admin).getByRole('group', { name: 'pause: cancelled' }).waitFor();
    assert.equal((await runsOf('placed'))[0].status, 'cancelled');

    // The definition is kept only for runs that wait.
    await save('brief', line([assign('old', { n: 1 })]));
    await start('brief');
    await save('brief', line([]));
    await admin.page.getByLabel('Flow').selectOption('brief');
    await admin.sees('The flow has changed since this run');

    await admin.page.goto(`${servers[0].url}/_ops/#/runs/placed/run_none`);
    await admin.sees("The flow 'placed' has no run 'run_none'.");
    await admin.click('Overview', 'link');
    await regionOf(admin, 'Replicas').waitFor();
    for (const problem of admin.takeProblems()) assert.equal(problem, '404 GET /automation/placed/runs/run_none');
  });
});
