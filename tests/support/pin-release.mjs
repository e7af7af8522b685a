// What scripts/pin-release does once the server is built.
import fs from 'node:fs';
import path from 'node:path';

import { startCluster } from './cluster.mjs';
import { newDatabase, stores } from './database.mjs';
import { ask, fill } from './installation.mjs';
import { Postgres, postgresProgram } from './postgres.mjs';
import { inCheckout, run } from './processes.mjs';
import { withScope } from './scope.mjs';
import { binary } from './server.mjs';

const secretKey = '0123456789abcdef'.repeat(4);

async function dump({ store, url }) {
  if (store === 'sqlite') return run('sqlite3', ['-init', '/dev/null', url.slice('file:'.length), '.dump']);
  const text = await run(postgresProgram('pg_dump'), ['--no-owner', '--no-privileges', url]);
  // Comments name the server's build, and only some versions of psql know \restrict.
  return text.replace(/^(--( .*)?|\\(un)?restrict .*)\n/gm, '').replace(/^(\n)+|(?<=;\n)\n+/g, '');
}

const [, version] = (await run(binary, ['--version'])).trim().split(' ');
const folder = inCheckout(`tests/fixtures/${version}`);
const postgres = await Postgres.create();
fs.mkdirSync(folder, { recursive: true });

for (const store of stores) {
  const database = await newDatabase(store, postgres.url);
  const pinned = await withScope(async (scope) => {
    const cluster = await startCluster(scope, database, { env: { LOCKSTEP_SECRET_KEY: secretKey } });
    const { questions, ...rest } = await fill(cluster);
    return { secretKey, ...rest, answers: await ask(cluster.servers[0], { questions, ...rest }) };
  });
  fs.writeFileSync(path.join(folder, `${store}.sql`), await dump(database));
  fs.writeFileSync(path.join(folder, `${store}.json`), `${JSON.stringify(pinned, null, 1)}\n`);
}
await postgres.stop();
console.log(`Pinned ${version} in ${path.relative('.', folder)}`);
