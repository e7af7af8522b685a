// Imports, undos and exports lose nothing without saying so.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { create, newObject, ok, query, saveObject, unique } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';
import {
  awaitJob,
  createMany,
  csvOf,
  exportFile,
  importFile,
  lookup,
  startJob,
  times,
  valuesOf,
} from '../../support/records.mjs';

onEachStore((store) => {
  const cluster = useCluster(store);

  /** Gives a function that undoes the import. */
  async function upsert(object, file) {
    const { root } = cluster;
    const { jobId } = await ok(startJob(root, object, file, { writeMode: 'upsert', matchFields: 'name' }), 201);
    assert.equal((await awaitJob(root, jobId)).errors, 0);
    return () => ok(root.post(`/data/import/jobs/${jobId}/undo`));
  }

  test('an export without a limit has every record, and a platform admin may make it', async () => {
    const { root } = cluster;
    const name = await newObject(root, { rank: 'number' });
    await ok(importFile(root, name, csvOf(times(10_500, (rank) => ({ rank })))));
    const { text, headers } = await exportFile(root, name, { format: 'json', fields: 'rank' });
    assert.deepEqual([JSON.parse(text).length, headers.get('x-export-truncated')], [10_500, 'false']);
  });

  test('a read-only column is named by the reply, the dry run and the job', async () => {
    const { root } = cluster;
    const name = await newObject(root, { no: 'autonumber', name: 'text' });
    const file = 'no,name\nC-1005,Ann';
    const { jobId } = await ok(startJob(root, name, file), 201);
    const replies = [await awaitJob(root, jobId)];
    for (const dryRun of [true, false]) replies.push(await ok(importFile(root, name, file, { dryRun })));
    for (const { warnings } of replies) {
      assert.deepEqual(
        warnings.map(({ code, field }) => [code, field]),
        [['READ_ONLY_COLUMN', 'no']],
      );
    }
    assert.equal((await ok(importFile(root, name, file, { treatAsHistorical: true }))).warnings, undefined);
  });

  test('an undo leaves later edits, and names their records', async () => {
    const { root } = cluster;
    const name = await newObject(root, { name: 'text', rank: 'number', size: 'number', note: 'text' });
    await createMany(
      root,
      name,
      ['a', 'b', 'c'].map((id) => ({ id, name: id, rank: 1, size: 1 })),
    );
    const undo = await upsert(name, 'id,name,rank,size\n,a,2,2\n,a,3,3\n,b,2,2\n,c,2,2\nd,d,2,2\ne,e,2,2');
    await ok(root.patch(`/data/${name}/a`, { rank: 7 }));
    for (const id of ['b', 'd']) await ok(root.patch(`/data/${name}/${id}`, { note: 'mine' }));

    const { success, kept, deleted, error } = await undo();
    assert.deepEqual([success, kept, deleted], [false, ['a', 'd'], 1]);
    assert.match(error, /Record 'a'/);
    const records = await query(root, name, { orderBy: [{ field: 'name' }] });
    assert.deepEqual(
      records.map(({ id, rank, size, note }) => [id, rank, size, note]),
      [
        ['a', 7, 1, null],
        ['b', 1, 1, 'mine'],
        ['c', 1, 1, null],
        ['d', 2, 2, 'mine'],
      ],
    );
  });

  test("an undo's deletes do not cascade to what was added since", async () => {
    const { root } = cluster;
    const name = unique('tree');
    await ok(saveObject(root, name, { name: 'text', parent: lookup(name, { deleteBehavior: 'cascade' }) }));
    const leaves = await newObject(root, { twig: lookup(name, { deleteBehavior: 'cascade' }) });
    const undo = await upsert(name, 'id,name,parent\na,a,\nb,b,a\nc,c,a');
    await create(root, leaves, { id: 'leaf', twig: 'b' });
    assert.deepEqual((await undo()).kept, ['a', 'b']);
    assert.deepEqual(
      [await valuesOf(root, name, 'parent'), await valuesOf(root, leaves, 'twig')],
      [{ a: null, b: 'a' }, { leaf: 'b' }],
    );
  });
});
