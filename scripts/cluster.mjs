// What scripts/cluster does once all is built. Arguments: `yes` to keep the cluster running; nginx's port, or ''.
import { randomBytes } from 'node:crypto';
import os from 'node:os';

import { definition, grant, newUser, ok, signIn } from '../tests/support/api.mjs';
import { newDatabase } from '../tests/support/database.mjs';
import { startNginx } from '../tests/support/nginx.mjs';
import { Postgres } from '../tests/support/postgres.mjs';
import { atEnd, withScope } from '../tests/support/scope.mjs';
import { startServer } from '../tests/support/server.mjs';

const [keep, port] = process.argv.slice(2);
const login = { email: 'admin@example.com', password: randomBytes(12).toString('hex') };

// The tests' support exits at once on a signal. Here the step in hand ends, and then each server is waited for.
let interruption;
const interrupted = new Promise((resolve) => {
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.removeAllListeners(name).on(name, () => resolve((interruption = name)));
  }
});

function announce(text) {
  if (interruption) throw new Error(interruption);
  console.log(text);
}

async function start(scope) {
  announce('Starting PostgreSQL');
  const postgres = await Postgres.create();
  atEnd(scope, () => postgres.stop());
  const database = await newDatabase('postgres', postgres.url);

  const env = {
    LOCKSTEP_ADMIN_EMAIL: login.email,
    LOCKSTEP_ADMIN_PASSWORD: login.password,
    LOCKSTEP_SECRET_KEY: randomBytes(32).toString('hex'),
  };
  const replicas = [];
  for (const number of [1, 2, 3]) {
    announce(`Starting replica ${number}`);
    const flags = { database: database.url, bus: 'none', 'trusted-proxies': '127.0.0.1' };
    const replica = await startServer(scope, { ...flags, env });
    atEnd(scope, () => replica.kill('SIGTERM')); // Whoever plays with the cluster may have killed it.
    replicas.push(replica);
  }

  announce('Starting nginx');
  const ports = replicas.map((replica) => replica.port);
  return { database, replicas, proxy: await startNginx(scope, ports, port || undefined) };
}

async function demonstrate({ database, replicas, proxy }) {
  const admin = await signIn(proxy, login);
  const member = await newUser(admin);

  // nginx takes the replicas in turn, and its X-Replica says which one answered.
  async function askEach(what, status, send) {
    const answers = [];
    while (answers.length < replicas.length) answers.push(await send());
    const cells = replicas.map((replica, index) => {
      const answer = answers.find(({ headers }) => headers.get('x-replica') === `127.0.0.1:${replica.port}`);
      return `replica ${index + 1}: ${answer?.status ?? 'not reached'}`;
    });
    announce(`  ${what.padEnd(26)}${cells.join('   ')}`);
    if (!cells.every((cell) => cell.endsWith(` ${status}`))) throw new Error(`each should have answered ${status}`);
  }
  const createNote = () => admin.post('/data/note', { title: 'Hello' });
  const listTickets = () => member.get('/data/desk_ticket');

  announce('\nThe bus is off, so no replica tells another anything. Requests go through nginx, without a pause.');
  await askEach('create a note', 404, createNote);
  await askEach('a member lists tickets', 403, listTickets);

  announce('Replica 1 saves the object "note".');
  await ok(admin.on(replicas[0]).put('/meta/object/note', definition('note', { title: 'text' })));
  await askEach('create a note', 201, createNote);

  announce('Replica 2 grants the member a permission set.');
  const id = await grant(admin.on(replicas[1]), member, 'desk_agent_access');
  await askEach('a member lists tickets', 200, listTickets);

  announce('psql deletes that grant.');
  await database.sql(`DELETE FROM sys_user_permission_set WHERE id = '${id}'`);
  await askEach('a member lists tickets', 403, listTickets);
  announce('\nEvery change was in force on every replica in the next request.');
}

async function runUntilInterrupted({ database, replicas, proxy }) {
  announce(`
  console    ${proxy.url}/_console/
  sign in    ${login.email}  ${login.password}
${replicas.map(({ url, child }, index) => `  replica ${index + 1}  ${url}  (process ${child.pid})`).join('\n')}
  database   psql ${database.url}

Ctrl-C stops all of it, and deletes the data.`);
  await interrupted;
}

try {
  await withScope(async (scope) => {
    const cluster = await start(scope);
    await demonstrate(cluster);
    if (keep === 'yes') await runUntilInterrupted(cluster);
  });
} catch (error) {
  if (!interruption) console.error(`cluster: ${error.message.trim()}`);
  process.exitCode = interruption ? 128 + os.constants.signals[interruption] : 1;
}
