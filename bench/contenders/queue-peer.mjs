// The small servers in peers/ on Graphile Worker and on DBOS, on tables with Lockstep's columns and indexes.
import { freePort } from '../../tests/support/processes.mjs';
import { followUpsOf } from '../flows.mjs';
import { clerk, tables, userId } from '../orders.mjs';
import { startPeer } from './peer.mjs';

/** `unfinished` is the rows that stand for work which is still to do. */
export const queuePeers = {
  'graphile-worker': { name: 'Graphile Worker', unfinished: 'graphile_worker.jobs', env: { NO_LOG_SUCCESS: '1' } },
  dbos: { name: 'DBOS', unfinished: `dbos.workflow_status WHERE status = 'PENDING'` },
};

const text = 'text COLLATE "C"';
const author = `${text} DEFAULT '${userId(clerk)}'`;
const tableSql = (table) => `
  CREATE TABLE ${table} (
    id ${text} PRIMARY KEY, organization_id ${text} DEFAULT 'TheOrganization1',
    created_at timestamptz DEFAULT now(), created_by ${author}, updated_at timestamptz DEFAULT now(),
    updated_by ${author}, owner_id ${author}, owning_business_unit_id ${text},
    code ${text} NOT NULL, customer ${text}, assignee ${text}, amount numeric, note ${text});
  CREATE INDEX ON ${table} (owner_id);
  CREATE INDEX ON ${table} (customer, amount)`;

export async function startQueuePeer(scope, peer, database) {
  await database.sql([tables.written, followUpsOf(tables.written)].map(tableSql).join(';'));
  const { name, unfinished, env } = queuePeers[peer];
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const isReady = () => fetch(url).then((response) => response.text().then(() => true));
  const { pid } = await startPeer(scope, { peer, args: [port, database.url], env, isReady });
  return {
    ...{ name, url, pid, database, unfinished },
    request: (workload, n) => ({ ...workload.rest(n), path: '/orders', token: 'none' }),
    status: () => 201,
    read: ({ record }) => ({ records: [record] }),
  };
}
