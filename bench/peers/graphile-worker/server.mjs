// One statement stores the order and adds its job. The reply does not wait for the job.
import { run } from 'graphile-worker';
import pg from 'pg';

import { followUpOf, insertInto, poolOptions, serve, valuesOf } from '../order-service.mjs';

const pool = new pg.Pool(poolOptions);

// The settings that https://worker.graphile.org/docs/performance gives for its own figures.
const worker = { concurrentJobs: 24, localQueue: { size: 500 }, completeJobBatchDelay: 0, failJobBatchDelay: 0 };
await run({ pgPool: pool, preset: { worker }, taskList: { follow_up: (order) => pool.query(followUpOf(order)) } });

const text = `WITH made AS (${insertInto('desk_draft')} RETURNING *)
  SELECT made.* FROM made, graphile_worker.add_job('follow_up', to_json(made))`;
serve(async (order) => (await pool.query({ name: 'create', text, values: valuesOf(order) })).rows[0]);
