// Many requests at once, spread over replicas.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { create, definition, newObject, ok, saveObject, tally, unique } from '../../support/api.mjs';
import { onEachStore, startCluster, useCluster } from '../../support/cluster.mjs';
import { atOnce, hammerDuring, until } from '../../support/concurrency.mjs';

const numbered = (count, type) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`field_${n}`, type]));

onEachStore((store) => {
  const cluster = useCluster(store, { replicas: 3, bus: null });
  const replica = (index) => cluster.root.on(cluster.servers[index % 3]);

  test('traffic that expands both ways sees no error while two replicas add fields to both objects', async () => {
    const names = [unique('x'), unique('y')];
    const save = (caller, side, extra) =>
      ok(
        saveObject(caller, names[side], {
          other: { type: 'lookup', reference: names[1 - side] },
          ...numbered(extra, 'text'),
        }),
      );
    for (const side of [0, 1]) await save(cluster.root, side, 0);
    for (const name of names) await create(cluster.root, name, { id: 'first' });

    const senders = names.flatMap((name, side) => [
      () => replica(side).get(`/data/${name}?$expand=other&$top=5`),
      () => replica(2).get(`/data/${name}/first?expand=other`),
      () => replica(side + 1).post(`/data/${name}`, { other: 'first' }),
      () => replica(side + 2).patch(`/data/${name}/first`, { other: 'first' }),
    ]);
    const responses = await hammerDuring(senders, () =>
      atOnce(2, async (side) => {
        for (let extra = 1; extra <= 20; extra++) await save(replica((side + extra) % 2), side, extra);
      }),
    );

    assert.deepEqual(
      responses.filter(({ status }) => status >= 300).map(({ text }) => text),
      [],
    );
    const [x, y] = await Promise.all(names.map((name) => cluster.database.count(`${name} WHERE id <> 'first'`)));
    assert.equal(x + y, tally(responses)[201]);
    for (const name of names) assert.equal((await create(replica(2), name, { field_19: 'x' })).field_19, 'x');
  });

  test('autonumbers are unique across replicas', async () => {
    const name = await newObject(cluster.root, { number: 'autonumber' });
    const records = await atOnce(90, (index) => create(replica(index), name, {}));
    assert.equal(new Set(records.map(({ number }) => number)).size, 90);
  });

  test('one of the creates that share a unique value wins', async () => {
    const responses = await atOnce(9, (index) => replica(index).post('/data/desk_company', { name: 'Contested' }));
    assert.deepEqual(tally(responses), { 201: 1, 409: 8 });
  });

  test('one of the saves that name the same version wins', async () => {
    const name = unique('t');
    const { version } = await ok(saveObject(cluster.root, name, {}));
    const responses = await atOnce(9, (index) =>
      replica(index).put(`/meta/object/${name}`, definition(name, {}, { label: `L${index}` }), { 'if-match': version }),
    );
    assert.deepEqual(tally(responses), { 200: 1, 409: 8 });
    const winner = responses.findIndex(({ status }) => status === 200);
    assert.equal((await ok(cluster.peer.get(`/meta/object/${name}`))).item.label, `L${winner}`);
  });

  test('one of the updates that name the same version wins', async () => {
    const name = await newObject(cluster.root, { writer: 'number' });
    let record = await create(cluster.root, name, {});
    for (let round = 0; round < 10; round++) {
      const path = `/data/${name}/${record.id}`;
      const responses = await atOnce(9, (writer) =>
        replica(writer).patch(path, { writer }, { 'if-match': record.updated_at }),
      );
      assert.deepEqual(tally(responses), { 200: 1, 409: 8 });
      ({ record } = await ok(cluster.peer.get(path)));
      assert.equal(
        record.writer,
        responses.findIndex(({ status }) => status === 200),
      );
    }
  });

  test('unguarded updates of different fields all survive, each with a version of its own', async () => {
    const name = await newObject(cluster.root, numbered(9, 'boolean'));
    const path = `/data/${name}/${(await create(cluster.root, name, {})).id}`;
    const replies = await atOnce(9, (index) => ok(replica(index).patch(path, { [`field_${index}`]: true })));
    assert.equal(new Set(replies.map(({ record }) => record.updated_at)).size, 9);
    const all = numbered(9, true);
    assert.deepEqual((await ok(cluster.peer.get(`${path}?select=${Object.keys(all)}`))).record, all);
  });
});

test('a locked table holds up its own readers and nobody else', async (t) => {
  const { root, database } = await startCluster(t, 'postgres');
  const ticket = await create(root, 'desk_ticket', { subject: 'Locked' });
  const company = await create(root, 'desk_company', { name: 'Free' });
  const sql = database.connect(t);
  await sql('BEGIN; LOCK TABLE desk_ticket');

  // Sent in turns, so that reads of both tables land in one batch. The lock stays until all the free ones are back.
  const held = [];
  const free = await atOnce(8, () => {
    held.push(root.get(`/data/desk_ticket/${ticket.id}`));
    return root.get(`/data/desk_company/${company.id}`);
  });
  await until(() => database.count("pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'"));
  free.push(...(await atOnce(8, () => root.get(`/data/desk_company/${company.id}`))));
  assert.deepEqual(tally(free), { 200: 16 });

  await sql('COMMIT');
  assert.deepEqual(tally(await Promise.all(held)), { 200: 8 });
});

test('more waiters than connections, on a table or behind a metadata change, hold up no other list', async (t) => {
  const { root, database } = await startCluster(t, 'postgres');
  const sql = database.connect(t);
  await sql("BEGIN; LOCK TABLE desk_ticket; UPDATE sys_position SET label = 'Held' WHERE name = 'desk_agent'");

  const reads = atOnce(30, () => root.get('/data/desk_ticket'));
  const writes = atOnce(30, (index) => root.post('/data/desk_company', { name: `Queued ${index}` }));
  await until(() => database.count("pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'"));
  assert.deepEqual(tally(await atOnce(8, () => root.get('/data/desk_company'))), { 200: 8 });

  await sql('COMMIT');
  assert.deepEqual(tally([...(await reads), ...(await writes)]), { 200: 30, 201: 30 });
});
