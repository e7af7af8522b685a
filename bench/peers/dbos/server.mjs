// A workflow of two steps stores the order and its follow-up. It runs in the request, which spares it a DBOS queue.
import { DBOS } from '@dbos-inc/dbos-sdk';
import pg from 'pg';

import { followUpOf, insertInto, poolOptions, serve, valuesOf } from '../order-service.mjs';

const pool = new pg.Pool(poolOptions);
const text = `${insertInto('desk_draft')} RETURNING *`;

async function takeOrder(order) {
  const create = async () => (await pool.query({ name: 'create', text, values: valuesOf(order) })).rows[0];
  const record = await DBOS.runStep(create, { name: 'create' });
  await DBOS.runStep(async () => void (await pool.query(followUpOf(order))), { name: 'follow_up' });
  return record;
}

const workflow = DBOS.registerWorkflow(takeOrder);
DBOS.setConfig({
  name: 'orders',
  systemDatabaseUrl: poolOptions.connectionString,
  systemDatabasePool: pool,
  logLevel: 'error',
});
await DBOS.launch();
serve(workflow);
