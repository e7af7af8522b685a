// Records: cells, which are updated and read, and entries, which are created and deleted.
import { create, definition, ok } from '../../support/api.mjs';
import { acknowledges } from '../client.mjs';

const ids = Array.from({ length: 32 }, (_, index) => `cell-${index}`);

export async function cells({ client, root }) {
  await ok(root.put('/meta/object/cell', definition('cell', { content: 'text' })));
  for (const id of ids) await create(root, 'cell', { id, content: 'c0' });
  let count = 0;
  return {
    initial: Object.fromEntries(ids.map((id) => [id, 'c0'])),

    get(replica, random) {
      const reads = random.pick(ids);
      const answers = { 200: (body) => ({ saw: body.record.content }) };
      return client.call('get', replica, `GET /api/v1/data/cell/${reads}`, { reads, answers });
    },

    list(replica, random) {
      const reads = random.pick(ids);
      const answers = { 200: (body) => ({ saw: body.records[0].content }) };
      return client.call('list', replica, `GET /api/v1/data/cell?id=${reads}`, { reads, answers });
    },

    update(replica, random) {
      const [writes, tag] = [random.pick(ids), `c${++count}`];
      const options = { body: { content: tag }, writes, tag, answers: { 200: acknowledges } };
      return client.call('update', replica, `PATCH /api/v1/data/cell/${writes}`, options);
    },
  };
}

/** The server picks an entry's id and no index is unique, so nothing would stop a create from being applied twice. */
export function entries({ client }) {
  const made = [];
  let count = 0;
  return {
    async create(replica) {
      const writes = `entry/${++count}`;
      const answers = { 201: (body) => ({ saw: body.record.stamp }) };
      const options = { body: { content: writes }, writes, tag: 'begin', reads: 'entry', answers };
      const reply = await client.call('create', replica, 'POST /api/v1/data/entry', options);
      if (reply.outcome === 'ok') made.push({ writes, id: reply.body.id });
      return reply;
    },

    remove(replica) {
      if (made.length === 0) return;
      const { writes, id } = made.pop();
      const options = { writes, tag: 'end', answers: { 200: acknowledges }, refusals: [404] };
      return client.call('delete', replica, `DELETE /api/v1/data/entry/${id}`, options);
    },
  };
}
