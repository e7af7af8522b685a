// 1,000 users read all of 100,000 orders by id, in a scattered order. A row policy lets each read only their own.
import assert from 'node:assert/strict';

import { contest } from '../contest.mjs';
import { assignees, columns, firstId, order, rowsRead, tables } from '../orders.mjs';
import { send } from '../workload.mjs';

const rowOf = (n) => (n * 7919) % rowsRead;

export const workload = {
  title: 'Get with a row policy',
  calls: rowsRead,
  markedBy: 'id',
  user: (n) => rowOf(n) % assignees,
  rest: (n) => ({ method: 'GET', route: `/${order(rowOf(n)).id}` }),
  graphql: (n, fields) => ({
    query: `query ($id: String!) { result: deskOrderById(id: $id) { ${fields} } }`,
    variables: { id: order(rowOf(n)).id },
  }),
  expected: (n) => ({ records: [order(rowOf(n))] }),
  bare: {
    'the SELECT': `\\set n random(0, ${rowsRead - 1})
      \\set id ${firstId.order} + :n
      \\set assignee ${firstId.user} + :n % ${assignees}
      SELECT ${columns} FROM ${tables.read} WHERE id = :id AND assignee = :assignee;`,
  },

  /** The policy must be in force. */
  async probe({ name, url, request }) {
    const { status, text } = await send(url, request({ ...workload, user: () => 1 }, 0, tables.read));
    assert.ok(status === 404 || text === '{"data":{"result":null}}', `${name} did not hide another's order: ${text}`);
  },
};

export const measure = (options) => contest(workload, { lockstep: { share: 60 } }, options);
