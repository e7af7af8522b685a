// The /datasources routes, secrets, and what happens when a datasource changes or fails.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';

import { allow } from '../../support/access.mjs';
import { create, definition, newObject, newUser, ok, refused, saveObject, unique } from '../../support/api.mjs';
import { artifactWith, check } from '../../support/artifacts.mjs';
import { onEachStore, startCluster } from '../../support/cluster.mjs';
import { atOnce, until } from '../../support/concurrency.mjs';
import { newDatabase, sqliteDatabase } from '../../support/database.mjs';
import {
  newPlace,
  newSource,
  refusedFor,
  saveSource,
  secretKey,
  useSourceCluster,
  wayTo,
} from '../../support/datasources.mjs';
import { namesIn } from '../../support/logic.mjs';
import { portOf } from '../../support/postgres.mjs';
import { freePort, scratchDirectory } from '../../support/processes.mjs';
import { Proxy } from '../../support/proxy.mjs';

const inMemory = { driver: 'sqlite', config: { filename: ':memory:' } };
const adminError = (call, pattern) => refusedFor(call, 400, 'DATASOURCE_ADMIN_ERROR', pattern);
const read = async (root, name) => (await ok(root.get(`/datasources/${name}`))).data.datasource;
const connectionsTo = (database) =>
  database.count(`pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'datasource %'`);

onEachStore((store) => {
  // A datasource must not be able to borrow this.
  const cluster = useSourceCluster(store, {
    env: { PGPASSWORD: new URL(process.env.LOCKSTEP_TEST_POSTGRES).password },
  });

  test('a datasource is created, listed, read, edited and deleted', async () => {
    const { root, peer } = cluster;
    const name = unique('ds');
    const summary = { name, label: 'A', driver: 'sqlite', schemaMode: 'managed', origin: 'runtime', active: true };
    const { datasource } = (await ok(root.post('/datasources', { name, label: 'A', ...inMemory }), 201)).data;
    assert.deepEqual(datasource, { ...summary, status: 'ok', ...inMemory, hasSecret: false, redactedConfigKeys: [] });
    const { datasources } = (await ok(peer.get('/datasources'))).data;
    assert.deepEqual(
      datasources.find((one) => one.name === name),
      { ...summary, status: 'unvalidated' },
    );
    const main = datasources.find((one) => one.name === 'default');
    assert.deepEqual([main.driver, main.origin, main.status], [store, 'code', 'ok']);
    await adminError(peer.post('/datasources', { name, ...inMemory }), /exists/);

    const object = await newObject(root, { name: 'text' }, { datasource: name });
    await create(root, object, { name: 'kept' });
    await ok(root.patch(`/datasources/${name}`, { label: 'B' }));
    assert.equal((await ok(peer.get(`/meta/datasource/${name}`))).item.label, 'B');
    assert.deepEqual([await namesIn(root, object), await namesIn(peer, object)], [['kept'], []]);
    await adminError(root.delete(`/datasources/${name}`), object);
    await refusedFor(root.delete(`/meta/datasource/${name}`), 409, 'RESOURCE_CONFLICT', object);
    await ok(root.delete(`/meta/object/${object}`));
    await refused(root.delete(`/datasources/${name}?dryRun=true`), 400, 'INVALID_REQUEST');
    await ok(root.delete(`/datasources/${name}`), 204);
    await refused(peer.get(`/datasources/${name}`), 404, 'RESOURCE_NOT_FOUND');
    for (const gone of [name, 'default']) await adminError(peer.delete(`/datasources/${gone}`), gone);
    await refusedFor(saveObject(peer, object, {}, { datasource: name }), 422, 'INVALID_METADATA', /no datasource/);
  });

  test('only a platform admin manages them, also through /meta', async () => {
    const author = await newUser(cluster.root);
    await allow(cluster.root, author, {}, { systemPermissions: ['manage_metadata'] });
    await refused(author.post('/datasources', { name: 'mine', ...inMemory }), 403, 'PERMISSION_DENIED');
    await refused(author.put('/meta/datasource/mine', { name: 'mine', ...inMemory }), 403, 'FORBIDDEN');
  });

  test('a secret is encrypted, never served, and the only password that is used', async () => {
    const { root, peer, database } = cluster;
    const { way } = await newPlace(cluster, 'postgres');
    const name = await saveSource(root, way);
    const shown = await read(peer, name);
    assert.deepEqual([shown.status, shown.hasSecret], ['ok', true]);
    assert.match((await ok(peer.get(`/meta/datasource/${name}`))).item.external.credentialsRef, /^sys_secret:./);
    const stored = `sys_metadata WHERE type = 'sys_secret' AND name = '${name}'`;
    const { sealed } = JSON.parse(await database.sql(`SELECT metadata FROM ${stored}`));
    assert.match(sealed, /^v1:/);

    const item = `/meta/datasource/${name}`;
    const paths = [
      '/datasources',
      `/datasources/${name}`,
      '/meta/datasource',
      item,
      `${item}/history`,
      `${item}/audit`,
    ];
    paths.push(
      `${item}/diff`,
      '/meta',
      '/meta/sys_secret',
      `/meta/sys_secret/${name}`,
      '/data/sys_secret',
      '/packages',
    );
    for (const where of paths) {
      const text = JSON.stringify((await peer.get(where)).body);
      assert.ok(!text.includes(way.secret) && !text.includes(sealed), where);
    }
    assert.equal(await database.count(`sys_metadata_history WHERE metadata LIKE '%"sealed"%'`), 0);

    for (const secret of ['wrong', null]) {
      await ok(root.patch(`/datasources/${name}`, { secret }));
      const { status, hasSecret } = await read(peer, name);
      assert.deepEqual([status, hasSecret], ['error', secret !== null]);
    }
    await ok(root.patch(`/datasources/${name}`, { secret: way.secret }));
    assert.equal((await read(peer, name)).status, 'ok');
    await ok(root.delete(item));
    assert.equal(await database.count(stored), 0);
    for (const { child } of cluster.servers) assert.ok(!child.stderr.includes(way.secret));
  });

  test('a change is in force in the next request, and the old connections close', async () => {
    const { root, peer } = cluster;
    const { datasource, database: first } = await newSource(cluster, 'postgres');
    const object = await newObject(root, { name: 'text' }, { datasource });
    await create(peer, object, { name: 'first' });
    assert.ok((await connectionsTo(first)) >= 2);

    const { database: second, way } = await newPlace(cluster, 'postgres');
    await ok(root.patch(`/datasources/${datasource}`, { config: way.config }));
    await create(peer, object, { name: 'second' });
    assert.deepEqual([await namesIn(peer, object), await first.count(object)], [['second'], 1]);
    await until(async () => (await connectionsTo(first)) === 0);

    await ok(root.patch(`/datasources/${datasource}`, { active: false }));
    await refusedFor(peer.get(`/data/${object}`), 503, 'SERVICE_UNAVAILABLE', /not active/);
    await ok(root.patch(`/datasources/${datasource}`, { active: true }));
    assert.deepEqual(await namesIn(peer, object), ['second']);

    // Both replicas are idle.
    await cluster.database.sql(`DELETE FROM sys_metadata WHERE type = 'datasource' AND name = '${datasource}'`);
    await until(async () => (await connectionsTo(second)) === 0);
    await refusedFor(peer.get(`/data/${object}`), 409, 'OBJECT_BROKEN', datasource);
    await ok(root.delete(`/meta/object/${object}`));
  });

  test('one that is down takes out only its own objects, and gets their tables when it is back', async (t) => {
    const { root, peer } = cluster;
    const database = await newDatabase('postgres');
    const proxy = await Proxy.start(t, database.url);
    const nowhere = await freePort();
    proxy.switchTo(nowhere);
    const datasource = await saveSource(root, wayTo(proxy.url));
    assert.equal((await read(root, datasource)).status, 'error');
    const far = await newObject(root, { name: 'text' }, { datasource });
    const near = await newObject(root, { name: 'text' });
    const unavailable = (call, why = '') => refusedFor(call, 503, 'SERVICE_UNAVAILABLE', `${datasource}.*${why}`);
    await unavailable(peer.get(`/data/${far}`));
    await unavailable(saveObject(root, far, { name: 'number' }, { datasource }), 'must see its rows');
    await create(peer, near, { name: 'findable' });
    const { hits, truncated } = await ok(peer.get('/search?q=findable'));
    assert.deepEqual([hits.length, truncated], [1, true]);

    proxy.switchTo(portOf(database.url));
    await create(peer, far, { name: 'once' });
    proxy.loseAnswerTo('unconfirmed');
    await unavailable(peer.post(`/data/${far}`, { name: 'unconfirmed' }), 'outcome is unknown');
    assert.deepEqual(await namesIn(peer, far), ['once', 'unconfirmed']);

    proxy.stall();
    const stalled = atOnce(30, () => unavailable(peer.post(`/data/${far}`, { name: 'late' })));
    await create(peer, near, { name: 'meanwhile' });
    await ok(peer.get('/ready'));
    await stalled;
    proxy.switchTo(nowhere);
    proxy.resume();
    await ok(root.delete(`/meta/object/${far}`));
  });

  test('the main database is no datasource', async () => {
    const { root, database, directory } = cluster;
    if (store === 'postgres') {
      const { statusReason } = await read(root, await saveSource(root, wayTo(database.url)));
      return assert.match(statusReason, /main database/);
    }
    fs.linkSync(database.url.slice('file:'.length), path.join(directory, 'twin.db'));
    const twin = { name: 'twin', driver: 'sqlite', config: { filename: 'twin.db' } };
    await adminError(root.post('/datasources', twin), /main database/);
  });
});

describe('what a datasource may say', () => {
  const cluster = useSourceCluster('postgres', { replicas: 1, env: { LOCKSTEP_SECRET_KEY: null } });
  const outside = scratchDirectory();
  fs.symlinkSync(outside, path.join(cluster.directory, 'door'));
  fs.symlinkSync(path.join(outside, 'absent.db'), path.join(cluster.directory, 'dangling.db'));
  const file = (filename) => ({ driver: 'sqlite', config: { filename } });
  const server = (config, rest) => ({ driver: 'postgres', config, ...rest });
  const url = 'postgres://app@127.0.0.1:1/x';

  for (const [keys, reason] of [
    [{ driver: 'mysql', config: { database: 'x' } }, /'mysql' is not supported/],
    [{ driver: 'memory', config: {} }, /'memory' is not supported/],
    [file('../x.db'), /config.filename/],
    [file('file:x.db?mode=ro'), /config.filename/],
    [file(path.join(outside, 'x.db')), /inside the data directory/],
    [file('door/x.db'), /inside the data directory/],
    [file('dangling.db'), /inside the data directory/],
    [file('lockstep.db.key'), /key/],
    [server({ url: 'postgres://app:pw@127.0.0.1:1/x' }), /password/],
    [server({ url: `${url}?passfile=x` }), /'passfile'/],
    [server({ url: `${url}?service=x` }), /'service'/],
    [server({ url: `${url}?sslkey=x` }), /'sslkey'/],
    [server({ url: 'postgres:///x' }), /one host/],
    [server({ host: outside, database: 'x' }), /Sockets/],
    [server({ url }, { ssl: { enabled: true, ca: 'ca.pem' } }), /ssl.ca/],
    [server({ url }, { ssl: { enabled: true, key: 'x' } }), /ssl.key/],
    [server({ url }, { secret: 'x' }), /LOCKSTEP_SECRET_KEY/],
    [{ ...inMemory, colour: 'red' }, /colour/],
  ]) {
    test(`refused: ${JSON.stringify(keys).replace(outside, 'OUTSIDE')}`, async () => {
      await adminError(cluster.root.post('/datasources', { name: 'odd', ...keys }), reason);
      await refused(cluster.root.put('/meta/datasource/odd', { name: 'odd', ...keys }), 422, 'INVALID_METADATA');
      assert.deepEqual(fs.readdirSync(outside), []);
    });
  }

  test('a link that is made after the save is not followed', async () => {
    const { root, directory } = cluster;
    await ok(root.put('/meta/datasource/later', { name: 'later', ...file('later/x.db') }));
    fs.symlinkSync(outside, path.join(directory, 'later'));
    assert.match((await read(root, 'later')).statusReason, /inside the data directory/);
    assert.deepEqual(fs.readdirSync(outside), []);
  });
});

test("an artifact's objects go where it routes them, and its datasource takes a secret", async (t) => {
  const directory = scratchDirectory();
  const remote = await newDatabase('postgres');
  await remote.sql('CREATE SCHEMA "Shop Floor"');
  const { secret, config } = wayTo(remote.url);
  const url = `postgres://${config.username}@127.0.0.1:${config.port}/${config.database}?sslmode=disable`;
  const artifact = artifactWith({
    datasources: [
      { name: 'archive', driver: 'sqlite', config: { filename: 'deep/archive.db' } },
      { name: 'floor', driver: 'postgres', config: { url, schema: 'Shop Floor' } },
    ],
    datasourceMapping: [{ objectPattern: 'old_*', datasource: 'archive' }],
    objects: [
      definition('old_item', { name: 'text' }),
      definition('shop_item', { name: 'text' }),
      definition('shop_part', { name: 'text' }, { datasource: 'floor' }),
    ],
  });
  assert.equal((await check(artifact)).status, 0);
  const options = { artifact, 'data-dir': directory, env: { LOCKSTEP_SECRET_KEY: secretKey } };
  const { root, database } = await startCluster(t, 'sqlite', options);
  await adminError(root.patch('/datasources/floor', { label: 'x', secret }), /comes with the package/);
  await ok(root.patch('/datasources/floor', { secret }));
  for (const object of ['old_item', 'shop_item', 'shop_part']) await create(root, object, { name: 'x' });
  assert.equal(await sqliteDatabase(path.join(directory, 'deep/archive.db')).count('old_item'), 1);
  assert.deepEqual([await database.count('shop_item'), await remote.count('"Shop Floor".shop_part')], [1, 1]);
});
