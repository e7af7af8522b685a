// Faults of the database: a crash, a failover that loses commits, a restore, and a log that is cut short.
import { setTimeout as sleep } from 'node:timers/promises';

import { until } from '../../support/concurrency.mjs';
import { postgresDatabase } from '../../support/database.mjs';
import { postgresProgram, withPort } from '../../support/postgres.mjs';
import { run } from '../../support/processes.mjs';
import { atEnd, withScope } from '../../support/scope.mjs';
import { now } from '../history.mjs';
import { archiveLedger, rowsIn, selectLedger } from '../ledger.mjs';
import { Link } from '../link.mjs';
import { keptLogEntries } from '../testbed.mjs';
import { lateCommit } from './late-commit.mjs';
import { during } from './replica.mjs';

const replicas = [0, 1, 2];

/** Lets an outage last `ms`, and until it has refused some requests. */
async function holdOutage({ history }, ms) {
  const start = now();
  const isRefusal = (line) => line.start > start && line.outcome === 'unavailable';
  await Promise.all([sleep(ms), history.next('a 503', isRefusal, 10)]);
  return { start, end: now() };
}

async function crash(world, { ms }) {
  const { postgres } = world.testbed;
  await postgres.crash();
  const outage = await holdOutage(world, ms);
  await postgres.start();
  return { ...outage, back: now() };
}

/** For a step that may lose a race or a deadlock with the workload's DDL. */
async function withRetries(step) {
  for (let tries = 1; ; tries++) {
    try {
      return await step();
    } catch (error) {
      if (tries === 10) throw error;
    }
  }
}

/**
 * Lets changes be made that `rewind` then discards. One replica knows of them, and sleeps until the log has grown
 * back to its position, so that only the token can tell it that this is another history.
 */
async function loseChanges(world, { replica, ms }, random, keptAsOf, rewind) {
  const { testbed, history, workload } = world;
  await sleep(ms / 2);
  const seq = await workload.changeWitness(replica);
  await workload.readWitness(replica);
  await until(() => workload.watchers.some(({ cursor }) => cursor.seq >= seq));

  await during(world, random.pick(['cut', 'pause']), replica, random, async () => {
    const position = await testbed.logPosition();
    const start = now();
    const before = await rewind();
    const end = now();
    history.add('rewind', { start, end, keptAsOf, before, after: rowsIn(await testbed.sql(selectLedger)) });
    await testbed.growLog(position - (await testbed.logPosition()));
  });
  await workload.readWitness(replica);
}

/** A dump goes back into the running server, under the replicas' open connections. */
async function restore(world, step, random) {
  const { testbed } = world;
  await archiveLedger(world);
  const keptAsOf = now();
  const dump = await withRetries(() => run(postgresProgram('pg_dump'), [testbed.postgres.url]));
  // Once the tables are dropped nobody can add to the ledger, so it is read in its last state.
  const script = `BEGIN; SET LOCAL client_min_messages = warning; DROP SCHEMA public CASCADE; ${selectLedger};
    DROP SCHEMA harness CASCADE; CREATE SCHEMA public;\n${dump}\nCOMMIT`;
  await loseChanges(world, step, random, keptAsOf, async () => rowsIn(await withRetries(() => testbed.sql(script))));
}

/** Leaves the old primary without clients, and gives its ledger. */
async function shutOut(testbed) {
  const clients = "FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()";
  await until(async () => (await testbed.sql(`SELECT pg_terminate_backend(pid) ${clients}`)) === '');
  return rowsIn(await testbed.sql(selectLedger));
}

/** A standby falls behind, and takes the primary's place. The replicas are sent to it before it is promoted. */
async function failover(world, step, random) {
  const { testbed } = world;
  const old = testbed.postgres;
  await archiveLedger(world);
  let keptAsOf;
  const standby = await withScope(async (scope) => {
    const replication = await Link.start(scope, old.port);
    const server = await old.createStandby(withPort(old.url, replication.port));
    atEnd(testbed.scope, () => server !== testbed.postgres && server.crash());
    keptAsOf = now();
    const hasCaughtUp = `SELECT pg_last_wal_replay_lsn() >= '${await testbed.sql('SELECT pg_current_wal_lsn()')}'`;
    await until(async () => (await postgresDatabase(server.url).sql(hasCaughtUp)) === 't');
    return server;
  });

  let outage;
  await loseChanges(world, step, random, keptAsOf, async () => {
    const mends = testbed.links.map((link) => link.cut());
    const start = now();
    const before = await shutOut(testbed);
    testbed.postgres = standby;
    for (const link of testbed.links) link.targetPort = standby.port;
    for (const mend of mends) mend();
    const [{ end }] = await Promise.all([holdOutage(world, step.ms / 2), old.discard()]);
    await standby.promote();
    outage = { start, end, back: now() };
    return before;
  });
  return outage;
}

/** A replica sleeps until the entry of a change that it missed has been compacted away. */
async function compaction(world, { replica }, random) {
  const { testbed, workload } = world;
  await during(world, random.pick(['cut', 'pause']), replica, random, async () => {
    await workload.changeWitness((replica + 1) % 3);
    const position = await testbed.logPosition();
    await testbed.growLog(2 * keptLogEntries);
    await until(async () => Number(await testbed.sql('SELECT min(position) FROM lockstep_log')) > position);
  });
  await workload.readWitness(replica);
}

/** Each gives its outage, if it has one. */
export const databaseFaults = { crash, failover, restore, compaction, 'late-commit': lateCommit };

export async function inflictOnDatabase(world, step, random) {
  const start = now();
  const outage = await databaseFaults[step.fault](world, step, random);
  world.history.add('fault', { fault: step.fault, replicas, start, end: now(), outage });
}
