// The clerk creates orders, in a table that starts each run with 10,000. The server chooses each id.
import { contest } from '../contest.mjs';
import { assignees, clerk, columns, customers, firstId, order, tables } from '../orders.mjs';

function values(n) {
  const { customer, assignee, amount, note } = order(n);
  return { code: `NEW-${n}`, customer, assignee, amount, note };
}

/** The start of a pgbench script, which draws the values for `insert`. */
export const drawValues = `\\set id random(4000000000000000, 9999999999999999)
  \\set n random(0, 99999)
  \\set customer ${firstId.customer} + :n % ${customers}
  \\set assignee ${firstId.user} + :n % ${assignees}
  \\set amount :n / 4.0`;

export const insert = (table, code = ':n') => `INSERT INTO ${table}
    (id, organization_id, created_by, updated_by, owner_id, code, customer, assignee, amount, note)
  VALUES (:id, :organization, :clerk, :clerk, :clerk, ${code}, :customer, :assignee, :amount, '${order(0).note}')`;

export const workload = {
  title: 'Create',
  isWrite: true,
  calls: 20_000,
  markedBy: 'code',
  user: () => clerk,
  rest: (n) => ({ method: 'POST', body: values(n) }),
  graphql: (n, fields) => ({
    query: `mutation ($values: DeskDraftInput!) {
      result: createDeskDraft(input: { deskDraft: $values }) { record: deskDraft { ${fields} } } }`,
    variables: { values: { ...values(n), amount: String(values(n).amount) } },
  }),
  expected: (n) => ({ records: [values(n)] }),
  bare: { 'the INSERT': `${drawValues}\n${insert(tables.written)} RETURNING ${columns};` },
};

export const measure = (options) => contest(workload, { lockstep: { share: 50 }, sqlite: { rate: 5000 } }, options);
