// PostGraphile, on tables with Lockstep's columns and indexes. A JWT names the role, and row-level security binds it.
import { createHmac, randomBytes } from 'node:crypto';

import { freePort } from '../../tests/support/processes.mjs';
import { clerk, columns, fill, rowsRead, rowsWritten, tables, userId } from '../orders.mjs';
import { startPeer } from './peer.mjs';

const organization = 'TheOrganization1';
const claim = (name) => `current_setting('jwt.claims.${name}')`;
const text = 'text COLLATE "C"';

const tableSql = (table) => `
  CREATE TABLE ${table} (
    id ${text} PRIMARY KEY DEFAULT left(md5(random()::text), 16), organization_id ${text} DEFAULT ${claim('org')},
    created_at timestamptz DEFAULT now(), created_by ${text} DEFAULT ${claim('sub')},
    updated_at timestamptz DEFAULT now(), updated_by ${text} DEFAULT ${claim('sub')},
    owner_id ${text} DEFAULT ${claim('sub')}, owning_business_unit_id ${text},
    code ${text} NOT NULL, customer ${text}, assignee ${text}, amount numeric, note ${text});
  CREATE INDEX ON ${table} (owner_id);
  CREATE INDEX ON ${table} (customer, amount);
  ALTER TABLE ${table} ENABLE ROW LEVEL SECURITY;
  GRANT SELECT, INSERT, UPDATE ON ${table} TO clerk;
  CREATE POLICY clerks ON ${table} TO clerk USING (organization_id = (SELECT ${claim('org')}));`;

const schema = `
  CREATE ROLE stranger; CREATE ROLE clerk; CREATE ROLE assignee;
  ${tableSql(tables.read)} ${tableSql(tables.written)}
  GRANT SELECT ON ${tables.read} TO assignee;
  CREATE POLICY assignees ON ${tables.read} TO assignee
    USING (organization_id = (SELECT ${claim('org')}) AND assignee = (SELECT ${claim('sub')}))`;

const fields = columns.map((name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase())).join(' ');

function jwt(secret, user) {
  const claims = {
    aud: 'postgraphile',
    role: user === clerk ? 'clerk' : 'assignee',
    sub: userId(user),
    org: organization,
  };
  const encode = (part) => Buffer.from(JSON.stringify(part)).toString('base64url');
  const signed = `${encode({ alg: 'HS256', typ: 'JWT' })}.${encode(claims)}`;
  return `${signed}.${createHmac('sha256', secret).update(signed).digest('base64url')}`;
}

export async function startPostGraphile(scope, database) {
  const place = { database, organization };
  await database.sql(schema);
  await fill(place, tables.read, rowsRead);
  const [port, secret] = [await freePort(), randomBytes(32).toString('hex')];
  const url = `http://127.0.0.1:${port}`;
  const { pid } = await startPeer(scope, {
    peer: 'postgraphile',
    command: 'postgraphile',
    args: [
      ...['--host', '127.0.0.1', '--port', port, '--connection', database.url, '--max-pool-size', 16],
      ...['--jwt-secret', secret, '--default-role', 'stranger', '--disable-query-log', '--disable-graphiql'],
    ],
    isReady: () => fetch(`${url}/graphql`).then((response) => response.text().then(() => true)),
  });
  return {
    ...{ name: 'PostGraphile', url, pid, ...place },
    request: (workload, n) => ({
      method: 'POST',
      path: '/graphql',
      token: jwt(secret, workload.user(n)),
      body: workload.graphql(n, fields),
    }),
    status: () => 200,
    read: ({ data: { result } }) => ({ records: result.nodes ?? [result.record ?? result], total: result.total }),
    reset: (table) => fill(place, table, rowsWritten),
  };
}
