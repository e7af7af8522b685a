// Replicas behind nginx are replaced one at a time, under load.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { newObject, ok, refused, tally } from '../../support/api.mjs';
import { startCluster } from '../../support/cluster.mjs';
import { hammerDuring, until } from '../../support/concurrency.mjs';
import { newDatabase } from '../../support/database.mjs';
import { startNginx } from '../../support/nginx.mjs';
import { freePort } from '../../support/processes.mjs';
import { startServer } from '../../support/server.mjs';

test('a rolling restart fails no request, and loses or repeats no write', async (t) => {
  const database = await newDatabase('postgres');
  const ports = [await freePort(), await freePort(), await freePort()];
  const start = (port) => startServer(t, { database: database.url, port });
  const { root, servers } = await startCluster(t, database, { port: ports[0] });
  servers.push(await start(ports[1]), await start(ports[2]));
  const name = await newObject(root, { a: 'text' });
  const caller = root.on(await startNginx(t, ports));

  const senders = [() => caller.get(`/data/${name}?top=1`), () => caller.post(`/data/${name}`, { a: 'x' })];
  const responses = await hammerDuring([...senders, ...senders, ...senders], async (sofar) => {
    for (const index of [0, 1, 2, 0, 1, 2]) {
      const enough = sofar.length + 60;
      await until(() => sofar.length >= enough);
      await servers[index].stop();
      servers[index] = await start(ports[index]);
    }
  });
  const counts = tally(responses);
  assert.deepEqual(Object.keys(counts), ['200', '201']);
  assert.equal(await database.count(name), counts[201]);
});

test('during --drain-delay a replica is not ready, and serves on over connections that it closes', async (t) => {
  const { root } = await startCluster(t, 'sqlite', { 'drain-delay': 600 });
  root.server.child.signal('SIGTERM');
  await until(async () => (await root.get('/ready')).status !== 200);
  await refused(root.get('/ready'), 503, 'SERVICE_UNAVAILABLE');
  const response = await root.get('/data/desk_company');
  await ok(response);
  assert.equal(response.headers.get('connection'), 'close');
  await root.server.stop(); // A second signal cuts the delay short.
});
