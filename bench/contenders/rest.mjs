// What Lockstep and ObjectStack have in common: their API and their tables of accounts.
//
// A contender is `{ name, url, pid, database, organization, request(workload, n, table), status(workload),
// read(reply), reset(table), getReadyFor?(workload), pause?(), resume?(), connections? }`.
// `read` gives the `{ records, total? }` in a reply.
import { sqlTime } from '../../tests/support/accounts.mjs';
import { clerk, countingTo, fill, rowsRead, rowsWritten, sqlId, tables, tokenOf } from '../orders.mjs';

const week = 7 * 86_400_000;

/** Sessions are `{ user, token }`, with the token as it is stored. */
export function addSessions({ database, organization }, sessions) {
  const [now, end] = [sqlTime(0), sqlTime(week)];
  const rows = sessions.map(
    ({ user, token }) => `('s${token}', ${sqlId('user', user)}, '${token}', '${organization}', ${now}, ${now}, ${end})`,
  );
  return database.sql(`INSERT INTO sys_session (id, user_id, token, active_organization_id, created_at, updated_at,
    expires_at) VALUES ${rows.join(', ')}`);
}

/** By SQL, which spares a password hash for each. */
async function addUsers(place, stored) {
  const [everyone, id] = [countingTo(clerk + 1), sqlId('user', 'n')];
  await place.database.sql(`
    ${everyone} INSERT INTO sys_user (id, name, email) SELECT ${id}, 'User ' || n, n || '@example.com' FROM up;
    ${everyone} INSERT INTO sys_member (id, organization_id, user_id, role)
      SELECT ${id}, '${place.organization}', ${id}, 'member' FROM up;
    ${everyone} INSERT INTO sys_user_permission_set (id, organization_id, user_id, permission_set_id)
      SELECT ${id}, '${place.organization}', ${id}, (SELECT min(id) FROM sys_permission_set
        WHERE name = CASE n WHEN ${clerk} THEN 'desk_clerk' ELSE 'desk_assignee' END) FROM up`);
  await addSessions(
    place,
    Array.from({ length: clerk + 1 }, (_, user) => ({ user, token: stored(tokenOf(user)) })),
  );
  await place.database.sql('ANALYZE');
}

/** Fills the database of a running server. `stored` gives the form in which it keeps a session's token. */
export async function restContender({ name, url, pid, database, stored, feeds }) {
  const place = { database, organization: await database.sql('SELECT id FROM sys_organization') };
  await addUsers(place, stored);
  await fill(place, tables.read, rowsRead);
  return {
    ...{ name, url, pid, ...place },
    request(workload, n, table) {
      const { route = '', ...request } = workload.rest(n);
      return { ...request, path: `/api/v1/data/${table}${route}`, token: tokenOf(workload.user(n)) };
    },
    status: (workload) => (workload.rest(0).method === 'POST' ? 201 : 200),
    read: ({ record, records = [record], total }) => ({ records, total }),
    async reset(table) {
      const empty = database.store === 'postgres' ? 'TRUNCATE' : 'DELETE FROM';
      await database.sql(feeds.map((feed) => `${empty} ${feed}`).join('; '));
      await fill(place, table, rowsWritten);
    },
  };
}
