// Replicas behind PgBouncer in transaction mode, where no two transactions need share a session.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { create, newObject, ok } from '../../support/api.mjs';
import { startCluster } from '../../support/cluster.mjs';
import { atOnce } from '../../support/concurrency.mjs';
import { newDatabase, postgresDatabase } from '../../support/database.mjs';
import { startPgBouncer, withPort } from '../../support/postgres.mjs';
import { assertCoherent } from '../../support/tools.mjs';

async function startPooled(t) {
  const { url } = await newDatabase('postgres');
  return startCluster(t, postgresDatabase(withPort(url, await startPgBouncer(t, url))), { replicas: 3, bus: null });
}

test('no replica gives a stale answer', async (t) => assertCoherent((await startPooled(t)).servers, 1));

test('concurrent callers each get their own rows, and leave nothing behind in a session', async (t) => {
  const { root, servers, database } = await startPooled(t);
  const name = await newObject(root, { title: 'text' });

  await atOnce(18, async (writer) => {
    const [here, there] = [writer, writer + 1].map((index) => root.on(servers[index % 3]));
    const path = `/data/${name}/${(await create(here, name, {})).id}`;
    for (let turn = 0; turn < 10; turn++) {
      const title = `${writer}.${turn}`;
      await ok(here.patch(path, { title }));
      assert.equal((await ok(there.get(path))).record.title, title);
    }
  });

  const leftovers = `SELECT current_setting('lock_timeout'), current_setting('statement_timeout'), count(*)
                     FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()`;
  assert.deepEqual(await atOnce(8, () => database.sql(leftovers)), Array(8).fill('0|0|0'));
});
