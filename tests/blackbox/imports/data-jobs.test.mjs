// An import job can be followed, cancelled and undone on any replica, and goes on if its own is lost.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { newObject, ok, query, refused, saveObject, tally, unique } from '../../support/api.mjs';
import { onEachStore, startCluster, useCluster } from '../../support/cluster.mjs';
import { atOnce } from '../../support/concurrency.mjs';
import { awaitJob, createMany, csvOf, lookup, startJob, times, userWith } from '../../support/records.mjs';

const jobs = '/data/import/jobs';

/** Starts a job of many chunks on `root`, and waits until `peer` sees that the first has been written. */
async function startLongJob({ root, peer }, rows = 200_000) {
  const name = await newObject(root, { rank: 'number' });
  const { jobId } = await ok(startJob(root, name, csvOf(times(rows, (rank) => ({ rank })))), 201);
  assert.equal((await awaitJob(peer, jobId, ({ processed }) => processed > 0)).status, 'running');
  return { name, jobId };
}

onEachStore((store) => {
  const cluster = useCluster(store, { replicas: 2 });

  test('an undo that cannot restore a record does not delete it by a cascade', async () => {
    const { root } = cluster;
    const name = unique('tree');
    const fields = { name: 'text', parent: lookup(name, { deleteBehavior: 'cascade' }) };
    await ok(saveObject(root, name, fields));
    await createMany(root, name, [{ id: 'x', name: 'old' }]);
    await ok(saveObject(root, name, { ...fields, kind: { type: 'text', required: true } }));
    const file = 'name,parent,kind\nnew,,a\nold,new,a';
    const { jobId } = await ok(startJob(root, name, file, { writeMode: 'upsert', matchFields: 'name' }), 201);
    await awaitJob(root, jobId);
    const { deleted, failed, error } = await ok(root.post(`${jobs}/${jobId}/undo`));
    assert.deepEqual([deleted, failed, (await query(root, name)).length], [0, 2, 2]);
    assert.match(error, /Record 'x'.*required/);
  });

  test('another replica reports a job, failures first, and undoes it once', async () => {
    const { root, peer } = cluster;
    const name = await newObject(root, { key: 'text', rank: 'number', tags: 'tags' });
    await createMany(root, name, [{ key: 'k0', rank: 0.1, tags: ['a'] }, { key: 'k1' }]);
    const records = () => query(peer, name, { fields: ['id', 'key', 'rank', 'tags'], orderBy: [{ field: 'key' }] });
    const earlier = await records();
    const rows = times(1200, (index) => ({
      key: `k${index % 600}`,
      rank: index === 1199 ? 'many' : index,
      tags: 'b;c',
    }));
    const { jobId } = await ok(startJob(root, name, csvOf(rows), { writeMode: 'upsert', matchFields: 'key' }), 201);
    const job = await awaitJob(peer, jobId);
    const counts = { total: 1200, processed: 1200, created: 598, updated: 601, errors: 1, percentComplete: 100 };
    assert.deepEqual(job, { ...job, ...counts, status: 'succeeded', undoable: true });
    assert.deepEqual((await ok(peer.get(`${jobs}?object=${name}&status=succeeded`))).jobs, [job]);
    const { results, resultsTruncated } = await ok(peer.get(`${jobs}/${jobId}/results`));
    assert.deepEqual(
      [results.length, results[0].row, results[0].code, resultsTruncated],
      [500, 1200, 'invalid_number', true],
    );

    const undos = await atOnce(2, (side) => (side ? peer : root).post(`${jobs}/${jobId}/undo`));
    assert.deepEqual(tally(undos), { 200: 1, 409: 1 });
    const { success, deleted, failed } = undos.find(({ status }) => status === 200).body;
    assert.deepEqual([success, deleted, failed], [true, 598, 0]);
    assert.deepEqual(await records(), earlier);
    assert.equal((await awaitJob(root, jobId)).undoable, false);
  });

  test('after a cancel on another replica, the rows are those that the job counts', async () => {
    const { root, peer, database } = cluster;
    const { name, jobId } = await startLongJob(cluster);
    await refused(peer.post(`${jobs}/${jobId}/undo`), 422, 'NOT_UNDOABLE');
    await ok(peer.post(`${jobs}/${jobId}/cancel`));
    const job = await ok(peer.get(`${jobs}/${jobId}`));
    assert.ok(job.status === 'cancelled' && job.created < job.total, JSON.stringify(job));

    // Another job gives the cancelled one the time to write more, if it would.
    const dry = await ok(startJob(root, name, csvOf(times(3000, (rank) => ({ rank }))), { dryRun: true }), 201);
    assert.equal((await awaitJob(peer, dry.jobId)).created, 3000);
    await refused(peer.post(`${jobs}/${dry.jobId}/undo`), 422, 'NOT_UNDOABLE');
    assert.deepEqual([await database.count(name), await awaitJob(root, jobId)], [job.created, job]);
  });

  test("a job is its starter's and the admin's, and 404 to others", async () => {
    const { root, peer } = cluster;
    const name = await newObject(root, { rank: 'number' });
    const [starter, other] = await atOnce(2, () => userWith(root, { [name]: { allowRead: true, allowCreate: true } }));
    const { jobId } = await ok(startJob(starter, name, 'rank\n1'), 201);
    assert.equal((await awaitJob(starter.on(peer.server), jobId)).created, 1);
    const path = `${jobs}/${jobId}`;
    for (const call of [
      other.get(path),
      other.get(`${path}/results`),
      other.post(`${path}/cancel`),
      other.post(`${path}/undo`),
    ]) {
      await refused(call, 404, 'NOT_FOUND');
    }
    assert.deepEqual((await ok(other.get(jobs))).jobs, []);
    assert.equal((await ok(starter.post(`${path}/undo`))).failed, 1, 'an undo needs the right to delete');
    assert.equal((await ok(peer.post(`${path}/undo`))).deleted, 1);
  });
});

onEachStore((store) => {
  test('a job whose replica is killed goes on on another, and writes each row once', async (t) => {
    const { root, database } = await startCluster(t, store);
    const { name, jobId } = await startLongJob({ root, peer: root }, 60_000);
    await root.server.kill();
    assert.ok((await database.count(name)) < 60_000);
    const next = await startCluster(t, database);
    const { status, created } = await awaitJob(next.root, jobId);
    assert.deepEqual([status, created], ['succeeded', 60_000]);
    assert.equal(await database.sql(`SELECT count(*), count(DISTINCT rank) FROM ${name}`), '60000|60000');
  });
});
