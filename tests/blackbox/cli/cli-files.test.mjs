// `lockstep import` accounts for every row, and `lockstep export` writes a whole file or none.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { newObject, ok, query } from '../../support/api.mjs';
import { fileWith } from '../../support/artifacts.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';
import { environmentOf, exits, fails, mockServer, start, succeeds } from '../../support/commands.mjs';
import { until } from '../../support/concurrency.mjs';
import { run, scratchDirectory } from '../../support/processes.mjs';
import { createMany, csvOf, times, userWith } from '../../support/records.mjs';
import { binary } from '../../support/server.mjs';

const inScratch = (name) => path.join(scratchDirectory(), name);
const siblingsOf = (file) => fs.readdirSync(path.dirname(file));
const rowsOf = (root, name) => query(root, name, { fields: ['key', 'rank'], orderBy: [{ field: 'key' }] });
const valuesOf = async (root, name) => (await rowsOf(root, name)).map(({ key, rank }) => [key, rank]);

onEachStore((store) => {
  const cluster = useCluster(store, { 'max-export-rows': 3, 'max-import': 3_000_000 });
  const newTable = () => newObject(cluster.root, { key: 'text', rank: 'number' });

  test('an import takes its options, and reports failed rows readably', async () => {
    const { root } = cluster;
    const name = await newTable();
    const file = fileWith('\uFEFFkey;rank\r\na;1.500\r\nb;\x1b[2Jmany\r\n', 'rows.csv');
    const flags = ['--decimal-separator', ',', '--write-mode', 'upsert', '--match-fields', 'key'];
    assert.match(
      (await fails(root, 'import', name, file, ...flags, '--dry-run')).stdout,
      /Dry run of 2 rows: 1 created/,
    );
    assert.deepEqual(await valuesOf(root, name), []);
    const { stdout, stderr } = await fails(root, 'import', name, file, ...flags);
    assert.match(stdout, /^row 2, rank: .*\(invalid_number\)\n2 rows: 1 created, 0 updated, 0 skipped, 1 failed\.\n$/);
    assert.deepEqual([stdout.includes('\x1b'), stderr], [false, '']);

    const piped = start(root, 'import', name, '-', ...flags, '--json');
    piped.stdin.end('key;rank\na;2,5\n');
    assert.equal(JSON.parse((await exits(0, piped)).stdout).updated, 1);
    assert.deepEqual(await valuesOf(root, name), [['a', 2.5]]);

    const line = `'${binary}' import ${name} '${fileWith('key\nc\n', 'rows.csv')}'`;
    const onTerminal = await run('script', ['-qec', line, '/dev/null'], { env: environmentOf(root) });
    assert.match(onTerminal, /Importing \[#{24}\] 100% {2}1 of 1 rows/);

    for (const [args, message] of [
      [[name, inScratch('missing.csv')], /cannot read .*missing\.csv: No such file/],
      [[name, scratchDirectory()], /Is a directory/],
      [[name, fileWith('', 'empty.csv')], /400/],
      [[name, fileWith('x'.repeat(20_000_000), 'large.csv')], /--max-import/],
      [[name, file, '--failures', inScratch('no/failed.jsonl')], /cannot write/],
      [['no_such/object', file], /OBJECT_NOT_FOUND/],
    ]) {
      assert.match((await fails(root, 'import', ...args)).stderr, message);
    }
    assert.equal((await rowsOf(root, name)).length, 2);
  });

  test('every failed row of a large import can be had', async () => {
    const file = fileWith(csvOf(times(10_600, (index) => ({ rank: index < 100 ? index : 'many' }))), 'rows.csv');
    const failures = inScratch('failed.jsonl');
    const { stdout } = await fails(cluster.root, 'import', await newTable(), file, '--failures', failures);
    assert.match(stdout, /row 120, .*\nand 10480 more\. All are in /);
    const lines = fs.readFileSync(failures, 'utf8').match(/.+/g);
    assert.deepEqual(
      lines.map((line) => JSON.parse(line).row),
      times(10_500, (index) => index + 101),
    );
  });

  test('Ctrl-C cancels the job, and says what stays', async () => {
    const { root } = cluster;
    const name = await newTable();
    const child = start(root, 'import', name, fileWith(csvOf(times(300_000, (rank) => ({ rank }))), 'rows.csv'));
    const job = async () => (await ok(root.get(`/data/import/jobs?object=${name}`))).jobs[0];
    await until(async () => (await job())?.processed > 0);
    child.signal('SIGINT');
    const { stderr } = await exits(130, child);
    const { total } = await ok(root.get(`/data/${name}?top=1`));
    assert.match(stderr, new RegExp(`cancelled after ${total} rows, of which ${total} stay written`));
    assert.equal((await job()).status, 'cancelled');
  });

  test('an export imports again in each format, and is never cut in silence', async () => {
    const { root } = cluster;
    const name = await newTable();
    await createMany(
      root,
      name,
      times(4, (rank) => ({ key: `k${rank}`, rank })),
    );
    const old = fileWith('old', 'rows.csv');
    const reader = await userWith(root, { [name]: { allowRead: true } });
    assert.match((await fails(reader, 'export', name, old)).stderr, /EXPORT_NOT_PERMITTED/);
    for (const flags of [[], ['--limit', '4']]) {
      assert.match((await fails(root, 'export', name, old, ...flags)).stderr, /more than the 3 records/);
    }
    assert.deepEqual([fs.readFileSync(old, 'utf8'), siblingsOf(old)], ['old', ['rows.csv']]);

    const some = ['--fields', 'key', '--order-by=-rank', '--limit', '2', '--no-header'];
    const { stdout, stderr } = await succeeds(root, 'export', name, '-', ...some);
    assert.deepEqual([stdout, stderr], ['\uFEFFk3\r\nk2\r\n', 'These are the first 2 records. There are more.\n']);

    fs.chmodSync(old, 0o600);
    for (const file of [old, inScratch('rows.json'), inScratch('rows.XLSX')]) {
      const flags = ['--fields', 'key,rank', '--filter', '{"rank": {"$gt": 0}}', '--json'];
      const report = JSON.parse((await succeeds(root, 'export', name, file, ...flags)).stdout);
      assert.deepEqual(report, { object: name, file, bytes: fs.statSync(file).size, truncated: false });
      const copy = await newTable();
      await succeeds(root, 'import', copy, file, '--format', path.extname(file).slice(1).toLowerCase());
      assert.deepEqual(await valuesOf(root, copy), (await valuesOf(root, name)).slice(1));
    }
    assert.equal(fs.statSync(old).mode & 0o777, 0o600);
  });
});

test('a second interrupt ends an import whose job does not stop', async (t) => {
  const paths = [];
  const caller = await mockServer(t, (request, response) => {
    paths.push(request.url);
    request.resume().on('end', () => response.end(JSON.stringify({ jobId: 'j', status: 'running' })));
  });
  const child = start(caller, 'import', 'a', fileWith('key\nk', 'rows.csv'));
  await until(() => paths.some((url) => url.endsWith('/jobs/j')));
  child.signal('SIGINT');
  await until(() => paths.some((url) => url.endsWith('/jobs/j/cancel')));
  child.signal('SIGTERM');
  await exits('SIGTERM', child);
});

test('an export that breaks off or is interrupted leaves the old file and nothing else', async (t) => {
  const headers = { 'x-export-limit': 10, 'x-export-truncated': 'false' };
  for (const [length, end, status] of [
    [{ 'content-length': 100 }, (response) => response.destroy(), 1],
    [{}, (response) => response.destroy(), 1],
    [{}, (_, child) => child.signal('SIGINT'), 'SIGINT'],
  ]) {
    const file = fileWith('old', 'rows.csv');
    const caller = await mockServer(t, (_, response) =>
      response.writeHead(200, { ...headers, ...length }).write('key\r\n', () => end(response, child)),
    );
    const child = start(caller, 'export', 'a', file);
    await exits(status, child);
    assert.deepEqual([fs.readFileSync(file, 'utf8'), siblingsOf(file)], ['old', ['rows.csv']]);
  }
});
