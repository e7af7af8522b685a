// A field or row that a caller may not read stays hidden by every side door.
import assert from 'node:assert/strict';
import { before, test } from 'node:test';

import { create, grant, newObject, newSet, newUser, ok, query, refused } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';

const secret = 'for-staff-only';
const stale = { 'if-match': '2001-01-01T00:00:00.000Z' };

onEachStore((store) => {
  const cluster = useCluster(store);
  // An agent reads only their own tickets, and never `internal_note`.
  let agent, own, foreign;

  before(async () => {
    const { root } = cluster;
    agent = await newUser(root);
    await grant(root, agent, 'desk_agent_access');
    own = await create(agent, 'desk_ticket', { subject: 'Own' });
    await ok(root.patch(`/data/desk_ticket/${own.id}`, { internal_note: secret }));
    await create(agent, 'desk_reply', { name: 'Own reply', ticket: own.id });
    foreign = await create(root, 'desk_ticket', { subject: secret });
    await create(root, 'desk_reply', { name: secret, ticket: foreign.id });
  });

  async function assertSilent(call, status) {
    const body = await ok(call, status);
    assert.doesNotMatch((await call).text, new RegExp(secret));
    return body;
  }

  test('a hidden field cannot be filtered or sorted on, at any depth', async () => {
    const calls = [
      agent.get('/data/desk_ticket?internal_note=x'),
      agent.get('/data/desk_ticket?sort=-internal_note'),
      agent.post('/data/desk_ticket/query', { where: { $or: [{ subject: 'x' }, { $not: { internal_note: null } }] } }),
      agent.post('/data/desk_reply/query', {
        expand: { ticket: { object: 'desk_ticket', where: { internal_note: 'x' } } },
      }),
    ];
    await Promise.all(calls.map((call) => refused(call, 403, 'PERMISSION_DENIED')));
  });

  test('a hidden field is absent from selections, expansions and the replies to writes', async () => {
    const path = `/data/desk_ticket/${own.id}`;
    assert.deepEqual((await ok(agent.get(`${path}?select=subject,internal_note`))).record, { subject: 'Own' });
    assert.equal((await assertSilent(agent.get('/data/desk_reply?expand=ticket'))).records[0].ticket.subject, 'Own');
    assert.equal((await assertSilent(agent.patch(path, { hours: 1 }))).record.hours, 1);
    assert.equal((await assertSilent(agent.patch(path, { hours: 2 }, stale), 409)).currentRecord.id, own.id);
    assert.equal((await assertSilent(agent.delete(path, undefined, stale), 409)).currentRecord.id, own.id);
  });

  test('a hidden row is in no list or total, and nor are its details', async () => {
    const totals = [
      ['desk_ticket?top=0', 1],
      ['desk_ticket?skip=5', 1],
      [`desk_ticket?subject=${secret}`, 0],
      [`desk_ticket?id=${foreign.id}`, 0],
      ['desk_reply?top=5', 1],
      [`desk_reply?ticket=${foreign.id}`, 0],
    ];
    for (const [path, total] of totals) {
      assert.equal((await assertSilent(agent.get(`/data/${path}`))).total, total, path);
    }
    const widened = await query(agent, 'desk_ticket', { where: { $or: [{ subject: 'Own' }, { subject: secret }] } });
    assert.deepEqual(
      widened.map(({ id }) => id),
      [own.id],
    );
  });

  test('a hidden row is not shown by the refusal of a stale write', async () => {
    await assertSilent(agent.patch(`/data/desk_ticket/${foreign.id}`, { hours: 1 }, stale), 403);
    await assertSilent(agent.delete(`/data/desk_ticket/${foreign.id}`, undefined, stale), 403);
  });

  test('a hidden row stays a bare id in an expansion', async () => {
    const { root } = cluster;
    const name = await newObject(root, { ticket: { type: 'lookup', reference: 'desk_ticket' } });
    for (const { id } of [own, foreign]) await create(root, name, { id, ticket: id });
    const outsider = await newUser(root);
    const set = await newSet(root, { [name]: { allowRead: true } });
    for (const user of [agent, outsider]) await grant(root, user, set);

    const expanded = async (user, id) =>
      (await assertSilent(user.get(`/data/${name}/${id}?expand=ticket`))).record.ticket;
    assert.equal((await expanded(agent, own.id)).subject, 'Own');
    assert.equal(await expanded(agent, foreign.id), foreign.id);
    assert.equal(await expanded(outsider, own.id), own.id);
  });

  test('not even an admin can read or filter on a credential', async () => {
    for (const [object, column] of [
      ['sys_session', 'token'],
      ['sys_account', 'password'],
    ]) {
      const records = await query(cluster.root, object);
      assert.ok(records.length > 0 && records.every((record) => !(column in record)));
      for (const probe of [`${column}=x`, `sort=${column}`]) {
        assert.ok([400, 403].includes((await cluster.root.get(`/data/${object}?${probe}`)).status), probe);
      }
    }
  });
});
