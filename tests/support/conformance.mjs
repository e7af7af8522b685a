// Runs the conformance cases on both stores side by side.
import { randomBytes } from 'node:crypto';
import path from 'node:path';

import { newDatabase, stores } from './database.mjs';
import { withScope } from './scope.mjs';
import { startServer } from './server.mjs';
import { runTestFile } from './test-file.mjs';

const stem = (file) => path.basename(file, '.test.mjs');

async function runOn(store, files, results) {
  await withScope(async (scope) => {
    const server = await startServer(scope, {
      database: (await newDatabase(store)).url,
      'allow-addresses': '127.0.0.1',
      env: { LOCKSTEP_SECRET_KEY: randomBytes(32).toString('hex') },
    });
    for (const file of files) {
      const run = () => runTestFile(file, { BASE_URL: server.url });
      await results.record(`conformance/${stem(file)} on ${store}`, run);
    }
  }).catch((error) => results.add(`conformance on ${store}`, [{ title: 'the server', failure: error.stack }]));
}

export const runConformance = (files, results) => Promise.all(stores.map((store) => runOn(store, files, results)));
