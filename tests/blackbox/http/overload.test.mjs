// Past its bounds a replica says 503 at once, and queues nothing.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { newObject, ok, refused, tally } from '../../support/api.mjs';
import { onEachStore, startCluster } from '../../support/cluster.mjs';
import { atOnce, until } from '../../support/concurrency.mjs';
import { watch } from '../../support/events.mjs';
import { withScope } from '../../support/scope.mjs';
import { connect, from, head } from '../../support/wire.mjs';

onEachStore((store) => {
  test('requests past --max-requests are refused while the others still wait, and write nothing', async (t) => {
    const { root, database } = await startCluster(t, store, { 'max-requests': 4 });
    const name = await newObject(root, { a: 'text' });
    await (await watch(t, root)).caughtUp(); // It takes no place.
    const sql = database.connect(t);
    await sql(store === 'sqlite' ? 'BEGIN IMMEDIATE' : `BEGIN; LOCK TABLE ${name}`);

    const answered = [];
    const all = atOnce(20, async () => answered.push(await root.post(`/data/${name}`, { a: 'x' })));
    await until(() => answered.length === 16);
    for (const response of answered) {
      await refused(response, 503, 'SERVICE_UNAVAILABLE');
      assert.match(response.text, /--max-requests/);
      assert.equal(response.headers.get('retry-after'), '1');
    }
    await ok(root.server.anonymous.get('/health'));

    await sql('ROLLBACK');
    await all;
    assert.deepEqual(tally(answered), { 201: 4, 503: 16 });
    assert.equal(await database.count(name), 4);
    await ok(root.get(`/data/${name}`));
  });
});

const stalled = {
  bodies: { path: '/data/desk_company', bytes: 10 << 20 },
  files: { path: '/data/desk_company/import', bytes: 2 << 20 },
};

for (const [title, { path, bytes }] of Object.entries(stalled)) {
  test(`large ${title} share a budget, which small requests do not need`, async (t) => {
    const { root } = await startCluster(t, 'sqlite', { 'max-import': 2 << 20, 'header-timeout': 100 });
    const large = async () => (await root.post(path, ' '.repeat(100_000))).status;
    assert.equal(await large(), 400);
    await withScope(async (scope) => {
      for (let i = 0; i < 8; i++) {
        const connection = await connect(scope, root.server);
        await connection.write(head('POST', path, { ...from(root), 'content-length': bytes }) + ' '.repeat(bytes - 1));
      }
      // Asking takes room too, so wait until all of that has been read.
      await until(() => unreadBytes(root.server.port) === 0);
      assert.equal(await large(), 503);
      await ok(root.post('/data/desk_company', { name: title }));
    });
    await until(async () => (await large()) === 400);
  });
}

/** What the kernel holds, in either direction, for connections to a port. */
function unreadBytes(port) {
  const suffix = `:${port.toString(16).toUpperCase().padStart(4, '0')}`;
  const rows = fs
    .readFileSync('/proc/net/tcp', 'utf8')
    .split('\n')
    .map((line) => line.trim().split(/\s+/));
  return rows
    .filter(([, local, remote]) => local?.endsWith(suffix) || remote?.endsWith(suffix))
    .flatMap((row) => row[4].split(':'))
    .reduce((sum, queue) => sum + parseInt(queue, 16), 0);
}
