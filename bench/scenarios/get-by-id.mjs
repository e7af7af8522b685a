// A member reads one of 10,000 companies by id, beside the bare SELECT of the same row and columns.
import assert from 'node:assert/strict';

import { create, grant, newUser, ok, signIn } from '../../tests/support/api.mjs';
import { newDatabase } from '../../tests/support/database.mjs';
import { withScope } from '../../tests/support/scope.mjs';
import { startServer } from '../../tests/support/server.mjs';
import { interleave, pgbench, wrk } from '../load.mjs';
import { peakMegabytes } from '../memory.mjs';

const company = {
  id: 'measured',
  name: 'Measured Ltd',
  tier: 'team',
  website: 'https://example.com',
  annual_value: 4800.5,
};
const route = `/data/desk_company/${company.id}`;

async function prepare(scope, database) {
  const server = await startServer(scope, { database: database.url });
  const root = await signIn(server);
  await database.sql(`
    WITH RECURSIVE up (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < 10000)
    INSERT INTO desk_company (id, name) SELECT 'c' || n, 'Company ' || n FROM up;
    ANALYZE desk_company`);
  const record = await create(root, 'desk_company', company);
  const member = await newUser(root);
  await grant(root, member, 'desk_agent_access');

  const reply = await member.get(route);
  assert.deepEqual((await ok(reply)).record, record);
  const load = (seconds) => wrk(member, route, reply.text, seconds);
  await load(1); // Opens the connections and prepares the statements.
  return { server, database, columns: Object.keys(record), load };
}

export const measure = ({ postgres, seconds, repeats }) =>
  withScope(async (scope) => {
    const onPostgres = await prepare(scope, await newDatabase('postgres', postgres.url));
    const onSqlite = await prepare(scope, await newDatabase('sqlite'));
    const select = `SELECT ${onPostgres.columns.join(', ')} FROM desk_company WHERE id = :id`;
    const rates = await interleave(repeats, {
      bare: () => pgbench(onPostgres.database, select, { id: company.id }, seconds),
      postgres: () => onPostgres.load(seconds),
      sqlite: () => onSqlite.load(seconds),
    });
    const shares = rates.postgres.map((rate, run) => (100 * rate) / rates.bare[run]);
    return [
      { name: 'pgbench, the bare SELECT', unit: '/s', samples: rates.bare },
      { name: 'Lockstep on PostgreSQL', unit: '/s', samples: rates.postgres },
      { name: '  as a share of pgbench', unit: '%', samples: shares, atLeast: 40 },
      { name: '  peak resident memory', unit: 'MB', samples: [peakMegabytes(onPostgres.server)], under: 80 },
      { name: 'Lockstep on SQLite', unit: '/s', samples: rates.sqlite },
      { name: '  peak resident memory', unit: 'MB', samples: [peakMegabytes(onSqlite.server)], under: 80 },
    ];
  });
