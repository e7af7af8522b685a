// On SQLite, what was acknowledged outlasts a kill and a full disk.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { create, newObject, ok, query, refused, saveObject, unique } from '../../support/api.mjs';
import { startCluster } from '../../support/cluster.mjs';
import { atOnce, until } from '../../support/concurrency.mjs';
import { newDatabase } from '../../support/database.mjs';
import { Child, run, scratchDirectory } from '../../support/processes.mjs';
import { atEnd } from '../../support/scope.mjs';
import { startServer } from '../../support/server.mjs';

const valuesIn = async (root, name) => (await query(root, name, { fields: ['a'] })).map(({ a }) => a).sort();

test('kill -9 under load loses nothing that was acknowledged, and leaves no change half made', async (t) => {
  const database = await newDatabase('sqlite');
  let { root } = await startCluster(t, database);
  const name = await newObject(root, { a: 'text' });
  const written = [];
  const objects = [];
  const untilKilled = async (step) => {
    const failure = await (async () => {
      for (;;) await step();
    })().catch((error) => error);
    if (failure instanceof assert.AssertionError) throw failure;
  };

  for (let round = 1; round <= 5; round++) {
    const load = Promise.all([
      atOnce(8, () => untilKilled(async () => written.push((await create(root, name, { a: unique('v') })).a))),
      untilKilled(async () => objects.push(await newObject(root, { a: 'text' }))),
    ]);
    const enough = written.length + 40 * round;
    await until(() => written.length >= enough);
    await root.server.kill();
    await load;

    root = root.on(await startServer(t, { database: database.url }));
    const stored = await valuesIn(root, name);
    assert.equal(new Set(stored).size, stored.length);
    assert.deepEqual(
      written.filter((value) => !stored.includes(value)),
      [],
    );
    const items = await database.sql(`SELECT name FROM sys_metadata WHERE name GLOB 't_*' ORDER BY 1`);
    assert.equal(items, await database.sql(`SELECT name FROM sqlite_schema WHERE name GLOB 't_*' ORDER BY 1`));
    for (const object of objects) assert.ok(items.includes(object));
    assert.equal(await database.sql('PRAGMA integrity_check'), 'ok');
  }
});

/** A disk of 16 MB in a mount namespace of its own, or null where those are not allowed. */
async function smallDisk(scope) {
  const directory = scratchDirectory();
  const script = 'mount -t tmpfs -o size=16m tmpfs "$0" && echo mounted && read -r _';
  const holder = new Child('unshare', ['--map-root-user', '--mount', 'sh', '-c', script, directory]);
  atEnd(scope, () => holder.stop());
  if (!(await holder.printed(/mounted/).catch(() => null))) return null;
  const filler = `/proc/${holder.pid}/root${directory}/filler`;
  return {
    file: path.join(directory, 'lockstep.db'),
    via: ['nsenter', `--target=${holder.pid}`, '--user', '--mount', '--preserve-credentials'],
    fill: () => assert.throws(() => fs.writeFileSync(filler, Buffer.alloc(16 << 20)), { code: 'ENOSPC' }),
    free: () => fs.rmSync(filler),
  };
}

test('a full disk refuses writes by name, serves reads, and loses nothing that was acknowledged', async (t) => {
  const disk = await smallDisk(t);
  if (!disk) return t.skip('this system allows no user namespaces');
  const options = { via: disk.via };
  let { root } = await startCluster(t, { url: `file:${disk.file}` }, options);
  const name = await newObject(root, { a: 'text', padding: 'textarea' });
  const written = [];
  const writeUntilRefused = () =>
    atOnce(8, async () => {
      for (;;) {
        const a = unique('v');
        const response = await root.post(`/data/${name}`, { a, padding: 'x'.repeat(5000) });
        if (response.status !== 201) return refused(response, 503, 'SERVICE_UNAVAILABLE');
        written.push(a);
      }
    });
  for (let i = 0; i < 20; i++) written.push((await create(root, name, { a: unique('v') })).a);

  disk.fill();
  for (const { text } of await writeUntilRefused()) assert.match(text, /disk is full/);
  const wide = Object.fromEntries(Array.from({ length: 200 }, (_, i) => [`f${i}`, { type: 'text', unique: true }]));
  await refused(saveObject(root, 'never_made', wide), 503, 'SERVICE_UNAVAILABLE');
  await ok(root.get('/data/never_made'), 404);
  assert.deepEqual(await valuesIn(root, name), written.sort());

  disk.free();
  written.push((await create(root, name, { a: unique('v') })).a);
  disk.fill();
  await writeUntilRefused();
  await root.server.kill();
  disk.free();

  root = root.on(await startServer(t, { database: `file:${disk.file}`, ...options }));
  assert.deepEqual(await valuesIn(root, name), written.sort());
  const [program, ...words] = [...disk.via, 'sqlite3', disk.file, 'PRAGMA integrity_check'];
  assert.equal(await run(program, words), 'ok\n');
});
