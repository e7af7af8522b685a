// The database goes back in time, or loses its log, under a running replica.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { create, grant, newObject, newUser, ok } from '../../support/api.mjs';
import { onEachStore, startCluster } from '../../support/cluster.mjs';
import { until } from '../../support/concurrency.mjs';
import { postgresProgram } from '../../support/postgres.mjs';
import { run } from '../../support/processes.mjs';
import { startServer } from '../../support/server.mjs';

onEachStore((store) => {
  test('after a restore, nothing from the lost time is served', async (t) => {
    const { root, database } = await startCluster(t, store);
    const user = await newUser(root);
    const kept = await newObject(root, { title: 'text' });
    const restore = await database.backUp();

    const lost = await newObject(root, { title: 'text' });
    const latecomer = await newUser(root);
    await grant(root, user, 'desk_auditor_access');
    await ok(root.delete(`/meta/object/${kept}`));
    const statuses = async () => {
      const asks = [
        [user, '/data/desk_company'],
        [latecomer, '/data/sys_user'],
        [root, `/meta/object/${lost}`],
        [root, `/data/${kept}`],
      ];
      return Promise.all(asks.map(async ([caller, path]) => (await caller.get(path)).status));
    };
    assert.deepEqual(await statuses(), [200, 200, 200, 404]);

    await restore();
    assert.deepEqual(await statuses(), [403, 401, 404, 200]);
    await create(root, await newObject(root, { title: 'text' }), { title: 'Life goes on' });
  });

  test('a history that was rewound and has grown to the same length is not taken for the old one', async (t) => {
    const { root, database } = await startCluster(t, store);
    const user = await newUser(root);
    const position = () => database.sql('SELECT position FROM lockstep_head');
    const fork = await position();
    const id = await grant(root, user, 'desk_auditor_access');
    await ok(user.get('/data/desk_company'));
    const end = await position();

    // What a failover that lost the grant leaves, once one other change has followed.
    await database.sql(`BEGIN;
      DELETE FROM sys_user_permission_set WHERE id = '${id}';
      ${store === 'postgres' ? 'SET CONSTRAINTS ALL IMMEDIATE;' : ''}
      DELETE FROM lockstep_log WHERE position > ${fork};
      UPDATE lockstep_head SET position = ${fork};
      INSERT INTO sys_user_position (id, user_id, position) VALUES ('p', 'someone_else', 'desk_agent');
      COMMIT`);
    assert.equal(await position(), end);
    await ok(user.get('/data/desk_company'), 403);
  });

  test('a change whose entry was removed with the rest of the log still bites', async (t) => {
    const { root, peer, servers, database } = await startCluster(t, store, { replicas: 2 });
    const user = await newUser(root);
    const id = await grant(root, user, 'desk_agent_access');
    for (const server of servers) await ok(user.on(server).get('/data/desk_ticket'));

    await database.sql(`DELETE FROM sys_user_permission_set WHERE id = '${id}'; DELETE FROM lockstep_log`);
    await ok(user.get('/data/desk_ticket'), 403);
    await ok(user.on(servers[1]).post('/data/desk_ticket', { subject: 'Refused' }), 403);
    await create(peer, await newObject(root, { title: 'text' }), { title: 'Life goes on' });
  });
});

test('a write that waits for a restore goes through, and so do later ones on its connection', async (t) => {
  const { root, database } = await startCluster(t, 'postgres');
  const peer = root.on(await startServer(t, { database: database.url, bus: 'none', artifact: null }));
  await ok(peer.get('/data/desk_company'));
  const dump = await run(postgresProgram('pg_dump'), [database.url]);
  const sql = database.connect(t);

  await sql(`BEGIN; DROP SCHEMA public CASCADE; CREATE SCHEMA public;\n${dump}\nSELECT 1`);
  const writing = peer.post('/data/desk_company', { name: 'During the restore' });
  const guards = "pg_stat_activity WHERE datname = current_database() AND query LIKE 'SELECT lockstep_refuse%'";
  await until(() => database.count(`${guards} AND wait_event_type = 'Lock'`));
  await sql('COMMIT');

  await ok(writing, 201);
  await create(peer, 'desk_company', { name: 'After the restore' });
});
