// E-mail fields keep their case, while uniqueness, an import's matching and finding a user ignore it.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { adminLogin, create, newObject, ok, refused, saveObject } from '../../support/api.mjs';
import { onEachStore, startCluster, useCluster } from '../../support/cluster.mjs';
import { createMany, importFile, lookup, valuesOf } from '../../support/records.mjs';

const fields = { email: { type: 'email', unique: true }, note: 'text' };
const upsert = { writeMode: 'upsert', matchFields: 'email' };
const outcomesOf = ({ results }) => results.map(({ action, code }) => code ?? action);

onEachStore((store) => {
  const cluster = useCluster(store);

  for (const [stored, other] of [
    ['ana@example.com', 'Ana@Example.com'],
    ['rené@müller.example', 'RENÉ@MÜLLER.example'],
  ]) {
    test(`${other} is the address ${stored}`, async () => {
      const { root } = cluster;
      const name = await newObject(root, fields);
      await createMany(root, name, [
        { id: 'a', email: stored },
        { id: 'b', email: 'Bo@example.com' },
      ]);
      await refused(root.post(`/data/${name}`, { email: other }), 409, 'UNIQUE_VIOLATION');
      await refused(root.patch(`/data/${name}/b`, { email: other }), 409, 'UNIQUE_VIOLATION');
      const file = `email,note\n${other},x\nNew@example.com,y\nnew@EXAMPLE.com,z`;
      const inserts = ['UNIQUE_VIOLATION', 'created', 'UNIQUE_VIOLATION'];
      assert.deepEqual(outcomesOf(await ok(importFile(root, name, file, { dryRun: true }))), inserts);
      assert.deepEqual(outcomesOf(await ok(importFile(root, name, `email\n${other}`))), ['UNIQUE_VIOLATION']);
      for (const dryRun of [true, false]) {
        const report = await ok(importFile(root, name, file, { ...upsert, dryRun }));
        assert.deepEqual(outcomesOf(report), ['updated', 'created', 'updated']);
      }
      const notes = { [stored]: 'x', 'Bo@example.com': null, 'New@example.com': 'z' };
      assert.deepEqual(await valuesOf(root, name, 'note', 'email'), notes);
      assert.equal((await ok(root.patch(`/data/${name}/a`, { email: other }))).record.email, other);
    });
  }

  test('an import finds a user, or any record, by an address in another case', async () => {
    const { root } = cluster;
    const people = await newObject(root, { name: 'text', contact: { type: 'email', unique: true } });
    await create(root, people, { id: 'p', contact: 'Ana@example.com' });
    const name = await newObject(root, { user: 'user', person: lookup(people) });
    await ok(importFile(root, name, `user,person\n${adminLogin.email.toUpperCase()},ana@EXAMPLE.com`));
    assert.deepEqual(await valuesOf(root, name, 'user', 'person'), { p: root.id });
  });

  test('a field whose addresses differ only in case cannot be made unique', async () => {
    const { root } = cluster;
    const name = await newObject(root, { email: 'email' });
    await createMany(root, name, [
      { id: 'a', email: 'a@example.com' },
      { id: 'b', email: 'A@example.com' },
    ]);
    assert.match((await refused(saveObject(root, name, fields), 422, 'INVALID_METADATA')).text, /a, b/);
  });

  test('twins from before format 6 open and can be edited, and no new twin joins them', async (t) => {
    const { root: first, database } = await startCluster(t, store);
    const name = await newObject(first, fields);
    await createMany(first, name, [
      { id: 'a', email: 'ana@example.com' },
      { id: 'b', email: 'b@example.com' },
    ]);
    const indexes = store === 'sqlite' ? 'sqlite_schema WHERE name' : 'pg_indexes WHERE indexname';
    const index = await database.sql(
      `SELECT ${indexes.split(' ').at(-1)} FROM ${indexes} LIKE 'lockstep_index_caseless%'`,
    );
    await database.sql(`UPDATE ${name} SET email = 'bo@example.com' WHERE id = 'b'`);
    await database.sql(
      `DROP INDEX ${index.split('\n').join('; DROP INDEX ')}; UPDATE ${name} SET email = 'Ana@example.com' WHERE id = 'b'`,
    );

    const { root } = await startCluster(t, database);
    assert.deepEqual(await valuesOf(root, name, 'email'), { a: 'ana@example.com', b: 'Ana@example.com' });
    await refused(root.post(`/data/${name}`, { email: 'ANA@example.com' }), 409, 'UNIQUE_VIOLATION');
    await ok(saveObject(root, name, { ...fields, more: 'text' }));
    const report = await ok(importFile(root, name, 'email,note\nAna@example.com,x\nANA@example.com,y', upsert));
    assert.deepEqual([outcomesOf(report), report.results[0].id], [['updated', 'AMBIGUOUS_MATCH'], 'b']);
    await create(root, name, { email: 'cy@example.com' });
    await refused(root.patch(`/data/${name}/b`, { email: 'Cy@example.com' }), 409, 'UNIQUE_VIOLATION');
  });
});
