// Jobs and script nodes run the functions of an app's runtime module, which every replica has.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { definition, ok, query, refused } from '../../support/api.mjs';
import { check } from '../../support/artifacts.mjs';
import { onEachStore, startCluster, useCluster } from '../../support/cluster.mjs';
import { until } from '../../support/concurrency.mjs';
import {
  artifactWithCode,
  assign,
  columnOf,
  eventually,
  line,
  newFlow,
  node,
  outputs,
  runFlow,
  settles,
  trigger,
} from '../../support/flows.mjs';

const asSystem = '{ context: { isSystem: true } }';
const functions = {
  double: 'async ({ input, variables }) => ({ twice: input.n * 2, word: variables.get("word") })',
  readFile: '() => readFileSync("/nowhere", "utf8")',
  count: `async ({ ql }) => {
    const seen = (await ql.find('shop_item', {})).length;
    const all = (await ql.find('shop_item', ${asSystem})).length;
    await ql.insert('shop_log', { name: seen + ' of ' + all }, ${asSystem});
  }`,
  fail: '() => { throw new Error("Out of paper"); }',
  limp: '() => ({ outcome: "degraded", reason: "Half done" })',
  spin: '() => { for (;;); }',
  fill: `async ({ ql }) => {
    for (let n = 0; n < 20; n++) {
      await ql.insert('shop_log', { name: 'row ' + n }, ${asSystem});
      while (n === 9 && (await ql.find('shop_log', { where: { name: 'go on' }, ...${asSystem} })).length === 0);
    }
  }`,
};
const job = (handler, rest) => ({
  name: `shop_${handler}`,
  handler,
  schedule: { type: 'cron', expression: { dialect: 'cron', source: '0 0 29 2 *' } },
  ...rest,
});
const app = (keys) =>
  artifactWithCode(
    {
      objects: [
        definition('shop_item', { name: 'text' }, { sharingModel: 'private' }),
        definition('shop_log', { name: 'text' }),
      ],
      data: [{ object: 'shop_item', records: [{ name: 'Pen' }] }],
      jobs: [
        job('count'),
        job('fail', { retryPolicy: { maxRetries: 2, backoffMs: 1 } }),
        job('limp'),
        job('spin', { timeoutMs: 100 }),
        job('fill', { timeoutMs: 120_000 }),
      ],
      ...keys,
    },
    functions,
    'import { readFileSync } from "node:fs";',
  );

async function attemptsOf(root, name) {
  const rows = await query(root, 'sys_job_run', { where: { job_name: name }, orderBy: [{ field: 'attempt' }] });
  return rows.map(({ status, error }) => [status, error]);
}

onEachStore((store) => {
  const cluster = useCluster(store, { artifact: app() });

  test('a job that is run now reads private rows only as the system', async () => {
    const { root } = cluster;
    await ok(root.post('/jobs/shop_count/run', {}));
    await settles(() => columnOf(root, 'shop_log', 'name'), ['0 of 1']);
    assert.deepEqual(await attemptsOf(root, 'shop_count'), [['success', null]]);
    await refused(root.post('/jobs/shop_other/run', {}), 404, 'RESOURCE_NOT_FOUND');
  });

  test('each attempt is recorded with its true outcome', async () => {
    const { root } = cluster;
    for (const name of ['fail', 'limp', 'spin']) await ok(root.post(`/jobs/shop_${name}/run`, {}));
    const statuses = async (name) => (await attemptsOf(root, name)).map(([status]) => status);
    await eventually(() => statuses('shop_fail'), ['failed', 'failed', 'failed']);
    assert.match((await attemptsOf(root, 'shop_fail'))[2][1], /Out of paper/);
    await eventually(() => attemptsOf(root, 'shop_limp'), [['degraded', 'Half done']]);
    await eventually(() => statuses('shop_spin'), ['timeout']);
  });

  test('a replica that never saw the artifact has its functions, and no route serves them', async (t) => {
    const { root } = await startCluster(t, cluster.database, { artifact: null });
    const script = node('call', 'script', { function: 'double', inputs: { n: 21 }, outputVariable: 'answer' });
    const flow = await newFlow(root, {
      ...line([assign('set', { word: 'hi' }), script]),
      variables: outputs('answer'),
    });
    assert.deepEqual((await runFlow(root, flow)).output, { answer: { twice: 42, word: 'hi' } });
    for (const route of ['/meta', '/meta/sys_app_code', '/packages/com.example.shop']) {
      assert.doesNotMatch((await root.get(route)).text, /Out of paper/);
    }
  });

  test('a function that needs a Node module fails, and says which', async () => {
    const flow = await newFlow(cluster.root, line([node('call', 'script', { function: 'readFile' })]));
    assert.match((await refused(trigger(cluster.root, flow), 400, 'FLOW_FAILED')).text, /node:fs/);
  });

  test('a job whose replica is killed goes on on another, and makes each write once', async (t) => {
    const { root, database } = await startCluster(t, store, { artifact: app() });
    root.post('/jobs/shop_fill/run', {}).catch(() => {});
    await until(async () => (await database.count('shop_log')) === 10);
    await root.server.kill();
    await database.sql("INSERT INTO shop_log (id, name) VALUES ('x', 'go on')");
    const next = await startCluster(t, database, { artifact: null });
    await until(async () => (await attemptsOf(next.root, 'shop_fill')).some(([status]) => status === 'success'));
    assert.equal(await database.sql('SELECT count(*), count(DISTINCT name) FROM shop_log'), '21|21');
  });

  test('a job fires on its schedule, unless it is disabled or the operator goes without jobs', async (t) => {
    const schedule = { type: 'interval', intervalMs: 1000 };
    const artifact = app({ jobs: [job('count', { schedule }), job('limp', { schedule, enabled: false })] });
    const { root, database } = await startCluster(t, store, { artifact, without: 'jobs' });
    await settles(() => database.count('sys_job_run'), 0, 1500);
    await startCluster(t, database, { artifact });
    await until(async () => (await attemptsOf(root, 'shop_count')).length > 0);
    assert.deepEqual(await attemptsOf(root, 'shop_limp'), []);
  });
});

test('check names a function that needs a Node module, and a module that is missing', async () => {
  const artifact = app();
  const report = await check(artifact);
  assert.equal(report.status, 0, report.stdout);
  assert.match(report.stdout, /node:fs.*readFile|readFile.*node:fs/);
  fs.rmSync(path.join(path.dirname(artifact), 'runtime.mjs'));
  const broken = await check(artifact);
  assert.deepEqual([broken.status, /runtime\.mjs/.test(broken.stdout)], [1, true]);
});
