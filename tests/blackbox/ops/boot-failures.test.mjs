// A server that cannot start says why in one line, and exits with a failure.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { onEachStore, startCluster } from '../../support/cluster.mjs';
import { newDatabase } from '../../support/database.mjs';
import { freePort, scratchDirectory } from '../../support/processes.mjs';
import { editedHelpdesk, helpdeskWithConnector, launch, readyLine } from '../../support/server.mjs';

/** Gives the line. */
async function assertRefusesToStart(options, reason) {
  const child = launch(options);
  child.printed(readyLine).then(
    () => child.stop(),
    () => child.stop(),
  );
  const status = await child.ended;
  assert.ok(Number.isInteger(status) && status !== 0, `it ended with ${status}:\n${child.stdout}${child.stderr}`);
  assert.equal(child.stdout, '');
  assert.match(child.stderr, /^[^\n]+\n$/);
  assert.match(child.stderr, reason);
  return child.stderr;
}

function fileOf(name, text) {
  const file = path.join(scratchDirectory(), name);
  fs.writeFileSync(file, text);
  return file;
}

const withCompany = (edit) =>
  editedHelpdesk(({ objects }) => edit(objects.find(({ name }) => name === 'desk_company')));

const cases = [
  ['an unknown flag', { 'no-such-flag': true }, /--no-such-flag/],
  ['a port that is no number', { port: 'eighty' }, /--port/],
  ['a port out of range', { port: 70000 }, /--port/],
  ['a bad value in a variable', { env: { LOCKSTEP_THREADS: 'many' } }, /threads/i],
  ['an unknown log level', { 'log-level': 'chatty' }, /--log-level/],
  ['an unknown kind of database', { database: 'mysql://127.0.0.1/app' }, /database/],
  ['an option after a database file', { database: 'file:app.db?mode=ro' }, /no options/],
  ['an unknown kind of bus', { bus: 'pigeon' }, /bus/],
  ['an admin without a password', { env: { LOCKSTEP_ADMIN_PASSWORD: null } }, /LOCKSTEP_ADMIN_PASSWORD/],
  ['a missing artifact', { artifact: 'absent.json' }, /absent\.json/],
  ['a malformed artifact', { artifact: fileOf('cut.json', '{"manifest":') }, /cut\.json/],
  [
    'an invalid artifact',
    { artifact: withCompany(({ fields }) => (fields.tier.type = 'nonsense')) },
    /desk_company.*tier/,
  ],
  [
    'a restriction that is not enforced',
    { artifact: withCompany((company) => (company.tenancy = { enabled: true, tenantField: 'tier' })) },
    /tenancy.*desk_company/,
  ],
  ['a connector that would not run', { artifact: helpdeskWithConnector() }, /desk_sync.*--without/],
  [
    'a file that is no database',
    { database: `file:${fileOf('notes.txt', 'Not a database. '.repeat(100))}` },
    /database/,
  ],
  ['a database under a plain file', { database: `file:${fileOf('plain', '')}/app.db` }, /app\.db/],
];
for (const [what, options, reason] of cases) test(what, () => assertRefusesToStart(options, reason));

test('an unreachable database, a wrong password or a garbled URL, without showing the password', async () => {
  const password = 'never-to-be-shown';
  const urls = [
    `postgres://app:${password}@127.0.0.1:${await freePort()}/app`,
    Object.assign(new URL((await newDatabase('postgres')).url), { password }).href,
    `postgres://app:${password}%zz@127.0.0.1:${await freePort()}/app`,
  ];
  for (const database of urls) {
    assert.doesNotMatch(await assertRefusesToStart({ database }, /database/), new RegExp(password));
  }
});

test('a taken port', async (t) => {
  const { port } = (await startCluster(t, 'sqlite')).servers[0];
  await assertRefusesToStart({ port }, new RegExp(`${port}.*in use`));
});

onEachStore((store) => {
  test('a database of a format that is too old or too new, which is left as it was', async (t) => {
    const { servers, database } = await startCluster(t, store);
    await servers[0].stop();
    for (const format of ['4', '999']) {
      await database.sql(`UPDATE lockstep_installation SET format = ${format}`);
      await assertRefusesToStart({ database: database.url }, new RegExp(`has format ${format},`));
      assert.equal(await database.sql('SELECT format FROM lockstep_installation'), format);
    }
  });
});
