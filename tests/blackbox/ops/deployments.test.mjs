// PostgreSQL as it is really run: with a plain role, with TLS, and on several hosts.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';

import { create, newObject, ok, query, unique } from '../../support/api.mjs';
import { startCluster } from '../../support/cluster.mjs';
import { atOnce, until } from '../../support/concurrency.mjs';
import { newDatabase, postgresDatabase } from '../../support/database.mjs';
import { secretKey, wayTo } from '../../support/datasources.mjs';
import { portOf, Postgres } from '../../support/postgres.mjs';
import { run, scratchDirectory } from '../../support/processes.mjs';
import { Proxy } from '../../support/proxy.mjs';
import { atEnd } from '../../support/scope.mjs';
import { launch } from '../../support/server.mjs';
import { assertCoherent } from '../../support/tools.mjs';

async function owned(t, starting) {
  const postgres = await starting;
  atEnd(t, () => postgres.stop());
  return postgres;
}

async function assertBootFails(database, reason) {
  const child = launch({ database });
  assert.equal(await child.ended, 1);
  assert.match(child.stderr, reason);
}

/** Gives the path of a new certificate for 127.0.0.1, which is its own authority. */
async function certifyIn(directory) {
  const [key, certificate] = ['server.key', 'server.crt'].map((name) => path.join(directory, name));
  const flags = '-x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=127.0.0.1'.split(' ');
  await run('openssl', ['req', ...flags, '-keyout', key, '-out', certificate]);
  const { uid, gid } = fs.statSync(directory);
  for (const file of [key, certificate]) fs.chownSync(file, uid, gid);
  return certificate;
}

describe('a deployment', { concurrency: 3 }, () => {
  test('with a role that owns one schema and nothing else keeps every promise', async (t) => {
    const database = await newDatabase('postgres');
    const role = unique('app');
    await database.sql(`CREATE ROLE ${role} LOGIN PASSWORD '${role}'`);
    const { href } = Object.assign(new URL(database.url), { username: role, password: role });
    await assertBootFails(href, /permission denied for schema public/);

    await database.sql(`CREATE SCHEMA ${role} AUTHORIZATION ${role}`);
    const { servers, peer } = await startCluster(t, postgresDatabase(href), { replicas: 3, bus: null });
    await assertCoherent(servers, 1);
    assert.equal(await database.count(`pg_tables WHERE schemaname = 'public'`), 0);

    // Somebody else's search path does not hold that schema.
    await ok(peer.get('/data/desk_company'));
    await database.sql(`DELETE FROM ${role}.sys_session`);
    await ok(peer.get('/data/desk_company'), 401);
  });

  test('with TLS checks the certificate, and carries large rows and the bus', async (t) => {
    const postgres = await owned(t, Postgres.create());
    const plain = await newDatabase('postgres', postgres.url);
    const directory = await plain.sql('SHOW data_directory');
    const verified = (certificate) => `${plain.url}?sslmode=verify-full&sslrootcert=${certificate}`;
    const url = verified(await certifyIn(directory));
    await plain.sql('ALTER SYSTEM SET ssl = on');
    fs.writeFileSync(path.join(directory, 'pg_hba.conf'), 'hostssl all all 127.0.0.1/32 scram-sha-256\n');
    await postgres.stop();
    await postgres.start();

    await assertBootFails(`${plain.url}?sslmode=disable`, /no encryption/);
    await assertBootFails(verified(await certifyIn(scratchDirectory())), /certificate verify failed/);

    const { root, peer, database } = await startCluster(t, postgresDatabase(url), {
      replicas: 2,
      bus: null,
      env: { LOCKSTEP_SECRET_KEY: secretKey },
    });
    const name = await newObject(root, { body: 'textarea', n: 'number' });
    const bodies = Array.from({ length: 24 }, (_, n) => 'é'.repeat(1 + n ** 4));
    const records = await atOnce(bodies.length, (n) => create(root, name, { n, body: bodies[n] }));
    const read = await atOnce(bodies.length, (n) => ok(peer.get(`/data/${name}/${records[n].id}`)));
    assert.ok(read.every(({ record }, n) => record.body === bodies[n]));
    assert.ok((await query(peer, name)).every(({ n, body }) => body === bodies[n]));
    const listeners = `pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE ssl AND query LIKE 'LISTEN%'`;
    await until(async () => (await database.count(listeners)) === 2);

    // A datasource is given its authority as text.
    const way = wayTo(Object.assign(new URL(plain.url), { pathname: 'postgres' }).href);
    const ca = fs.readFileSync(path.join(directory, 'server.crt'), 'utf8');
    for (const [ssl, status] of [
      [{ ca }, 'ok'],
      [{}, 'error'],
      [{ rejectUnauthorized: false }, 'ok'],
    ]) {
      const saved = root.post('/datasources', { name: unique('ds'), ...way, ssl: { enabled: true, ...ssl } });
      assert.equal((await ok(saved, 201)).data.datasource.status, status);
    }
  });

  test('on several hosts finds the primary, and leaves one that has gone silent alone', async (t) => {
    const primary = await owned(t, Postgres.create());
    const standby = await owned(t, primary.createStandby());
    const proxy = await Proxy.start(t, primary.url);
    const on = (...ports) => primary.url.replace(/@[^/]*/, `@${ports.map((port) => `127.0.0.1:${port}`)}`);

    const first = await startCluster(t, { url: on(standby.port, portOf(proxy.url)) });
    const second = await startCluster(t, { url: on(portOf(proxy.url), standby.port) });
    const { id } = await create(first.root, 'desk_company', { name: 'Before the failover' });
    const promoted = postgresDatabase(standby.url);
    const end = await postgresDatabase(primary.url).sql('SELECT pg_current_wal_lsn()');
    await until(async () => (await promoted.sql(`SELECT pg_last_wal_replay_lsn() >= '${end}'`)) === 't');

    proxy.stall();
    await primary.stop();
    await promoted.sql('SELECT pg_promote()');
    for (const { root } of [first, second]) {
      await until(async () => (await root.get(`/data/desk_company/${id}`)).status === 200);
    }

    // In the URL's order, each new connection would greet the silent host first, and wait for it.
    await first.root.server.stop();
    let greetings = 0;
    proxy.holds('').then(() => greetings++);
    await promoted.sql(
      `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name LIKE 'lockstep%'`,
    );
    await until(async () => (await second.root.post('/data/desk_company', { name: unique('c') })).status === 201);
    assert.equal(greetings, 0);
  });
});
