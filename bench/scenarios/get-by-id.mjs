// The clerk reads one of 100,000 orders, always the same.
import { contest } from '../contest.mjs';
import { clerk, columns, order, tables } from '../orders.mjs';

const record = order(4321);

export const workload = {
  title: 'Get by id',
  calls: 1,
  markedBy: 'id',
  user: () => clerk,
  rest: () => ({ method: 'GET', route: `/${record.id}` }),
  graphql: (_, fields) => ({
    query: `query ($id: String!) { result: deskOrderById(id: $id) { ${fields} } }`,
    variables: { id: record.id },
  }),
  expected: () => ({ records: [record] }),
  bare: { 'the SELECT': `\\set id ${record.id}\nSELECT ${columns} FROM ${tables.read} WHERE id = :id;` },
};

export const measure = (options) => contest(workload, { lockstep: { share: 70 }, sqlite: { share: 100 } }, options);
