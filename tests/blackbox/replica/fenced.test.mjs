// Once a metadata change is acknowledged, no write that was checked under the old metadata commits.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { create, newObject, ok, saveObject, tally, unique } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';
import { hammerDuring, until } from '../../support/concurrency.mjs';
import { Proxy } from '../../support/proxy.mjs';
import { startServer } from '../../support/server.mjs';

const changes = [
  {
    what: 'gains a restriction',
    make: (root, name) => saveObject(root, name, { title: { type: 'text', maxLength: 3 } }),
    refusal: 400,
  },
  { what: 'is deleted', make: (root, name) => root.delete(`/meta/object/${name}`), refusal: 404 },
];

/** Writers on every replica keep at it while the change is made. Not one row may appear after its answer. */
async function assertFencedUnderLoad(t, { root, servers, database }, name, { make, refusal }) {
  const sql = database.connect(t); // Already open, so that the count follows the answer closely.
  await sql('SELECT 1');
  const writers = [...servers, ...servers].map(
    (server) => () => root.on(server).post(`/data/${name}`, { title: 'too long' }),
  );
  let rowsWhenAcknowledged;
  const responses = await hammerDuring(writers, async (sofar) => {
    await until(() => sofar.length >= 30);
    await ok(make(root, name));
    rowsWhenAcknowledged = Number(await sql(`SELECT count(*) FROM ${name}`));
    const enough = sofar.length + 30;
    await until(() => sofar.length >= enough);
  });
  assert.equal(await database.count(name), rowsWhenAcknowledged);
  assert.deepEqual(tally(responses), { 201: rowsWhenAcknowledged, [refusal]: responses.length - rowsWhenAcknowledged });
}

onEachStore((store) => {
  const cluster = useCluster(store, { replicas: 3 });

  for (const change of changes) {
    test(`an object ${change.what} under a stream of writes`, async (t) => {
      for (let round = 0; round < 3; round++) {
        await assertFencedUnderLoad(t, cluster, await newObject(cluster.root, { title: 'text' }), change);
      }
    });
  }
});

describe('postgres, with writes held up', () => {
  const cluster = useCluster('postgres', { replicas: 2 });

  for (const change of changes) {
    test(`an object ${change.what} while writes that have passed the guard are slow to commit`, async (t) => {
      const name = await newObject(cluster.root, { title: 'text' });
      await cluster.database.sql(`
        CREATE FUNCTION ${name}() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.12); RETURN NEW; END';
        CREATE TRIGGER dawdle BEFORE INSERT ON ${name} FOR EACH ROW EXECUTE FUNCTION ${name}()`);
      await assertFencedUnderLoad(t, cluster, name, change);
    });

    test(`an object ${change.what} while a checked write is on its way to the database`, async (t) => {
      const { root, database } = cluster;
      const name = await newObject(root, { title: 'text' });
      const proxy = await Proxy.start(t, database.url);
      const distant = root.on(await startServer(t, { database: proxy.url, bus: 'none' }));
      await create(distant, name, { title: 'in time' });

      const title = unique('late');
      proxy.stall();
      const writing = distant.post(`/data/${name}`, { title });
      await proxy.holds(title);
      await ok(change.make(root, name));
      proxy.resume();

      await ok(writing, change.refusal);
      assert.equal(await database.sql(`SELECT title FROM ${name}`), 'in time');
    });
  }
});
