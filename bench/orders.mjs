// The app and the data that every contender serves: the helpdesk, with three more objects of the same fields.
import { editedHelpdesk } from '../tests/support/server.mjs';

/** Reads and writes have separate tables, so that the one never ages the other. `quiet` has no activity feed. */
export const tables = { read: 'desk_order', written: 'desk_draft', quiet: 'desk_memo' };
export const rowsRead = 100_000;
export const rowsWritten = 10_000;
export const customers = 1000;

/** Users 0 to 999 read the orders that are assigned to them. The clerk reads and writes all. */
export const assignees = 1000;
export const clerk = assignees;

// Ids are as long as Lockstep's own, and are numbers, so that pgbench can make them without an expression in the SQL.
export const firstId = { order: 1e15, user: 2e15, customer: 3e15 };
export const userId = (user) => String(firstId.user + user);
export const tokenOf = (user) => `BenchmarkSession${userId(user)}`;

export const columns = [
  ...['id', 'organization_id', 'created_at', 'created_by', 'updated_at', 'updated_by', 'owner_id'],
  ...['owning_business_unit_id', 'code', 'customer', 'assignee', 'amount', 'note'],
];

/** Row `n` of each table. No two have the same amount. */
export const order = (n) => ({
  id: String(firstId.order + n),
  code: `ORD-${n}`,
  customer: String(firstId.customer + (n % customers)),
  assignee: userId(n % assignees),
  amount: ((n * 7919) % 100_003) / 4,
  note: 'Leave it at the front desk',
});

/** The start of a statement in which `up` holds each `n` below `count`. */
export const countingTo = (count) =>
  `WITH RECURSIVE up (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM up WHERE n < ${count - 1})`;

export const sqlId = (kind, offset) => `CAST(${firstId[kind]} + ${offset} AS text)`;

/** Leaves just the first `count` orders in a table, with no dead rows and with fresh statistics. */
export function fill({ database, organization }, table, count) {
  const [empty, tidy] = database.store === 'postgres' ? ['TRUNCATE', 'VACUUM ANALYZE'] : ['DELETE FROM', 'ANALYZE'];
  const author = `'${userId(clerk)}'`;
  return database.sql(`${empty} ${table};
    ${countingTo(count)}
    INSERT INTO ${table} (id, organization_id, created_by, updated_by, owner_id, code, customer, assignee, amount, note)
    SELECT ${sqlId('order', 'n')}, '${organization}', ${author}, ${author}, ${author}, 'ORD-' || n,
      ${sqlId('customer', `n % ${customers}`)}, ${sqlId('user', `n % ${assignees}`)},
      round(n * 7919 % 100003 / 4.0, 2), '${order(0).note}' FROM up;
    ${tidy} ${table}`);
}

export const orderObject = (name, rest) => ({
  name,
  label: 'Order',
  sharingModel: 'public_read_write',
  fields: {
    code: { label: 'Code', type: 'text', required: true },
    customer: { label: 'Customer', type: 'text' },
    assignee: { label: 'Assignee', type: 'text' },
    amount: { label: 'Amount', type: 'currency', scale: 2 },
    note: { label: 'Note', type: 'text' },
  },
  indexes: [{ fields: ['customer', 'amount'] }],
  ...rest,
});

/** The path of the artifact, which `edit` may add to. */
export const ordersApp = (edit) =>
  editedHelpdesk((artifact) => {
    const { objects, permissions } = artifact;
    const { read, written, quiet } = tables;
    const writer = { allowRead: true, allowCreate: true, allowEdit: true };
    objects.push(orderObject(read), orderObject(written), orderObject(quiet, { enable: { activities: false } }));
    permissions.push(
      { name: 'desk_clerk', label: 'Clerk', objects: { [read]: writer, [written]: writer, [quiet]: writer } },
      {
        name: 'desk_assignee',
        label: 'Assignee',
        objects: { [read]: { allowRead: true } },
        rowLevelSecurity: [{ name: 'own', object: read, operation: 'select', using: 'assignee == current_user.id' }],
      },
    );
    edit?.(artifact);
  });
