// The clerk lists the 20 largest of a customer's 100 orders, with their total, for each of 1,000 customers in turn.
import { times } from '../../tests/support/records.mjs';
import { contest } from '../contest.mjs';
import { clerk, columns, customers, firstId, order, rowsRead, tables } from '../orders.mjs';

const total = rowsRead / customers;

// One round trip, as Lockstep takes.
const bare = (filter) => `\\set customer ${firstId.customer} + random(0, ${customers - 1})
  \\startpipeline
  SELECT ${columns} FROM ${tables.read} WHERE ${filter} ORDER BY amount DESC, id LIMIT 20;
  SELECT count(*) FROM ${tables.read} WHERE ${filter};
  \\endpipeline`;

export const workload = {
  title: 'Page of 20 with its total',
  calls: customers,
  markedBy: 'id',
  user: () => clerk,
  rest: (n) => ({ method: 'GET', route: `?customer=${order(n).customer}&sort=-amount&top=20` }),
  graphql: (n, fields) => ({
    query: `query ($customer: String!) {
      result: allDeskOrders(condition: { customer: $customer }, orderBy: AMOUNT_DESC, first: 20) {
        nodes { ${fields} } total: totalCount } }`,
    variables: { customer: order(n).customer },
  }),
  expected(n) {
    const orders = times(total, (index) => order(n + index * customers));
    return { records: orders.sort((a, b) => b.amount - a.amount).slice(0, 20), total };
  },
  bare: {
    'the rows and the count': bare('customer = :customer'),
    // The limit counts from the index alone. Whoever keeps organizations apart must visit the rows.
    'within the organization': bare('customer = :customer AND organization_id = :organization'),
  },
};

export const measure = (options) => contest(workload, { lockstep: { share: 60 } }, options);
