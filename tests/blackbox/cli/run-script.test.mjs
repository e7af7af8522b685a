// The README's first command, in a copy of the scripts so that the checkout's var/ is left alone.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { Child, inCheckout, run, scratchDirectory } from '../../support/processes.mjs';
import { atEnd } from '../../support/scope.mjs';
import { binary, plainEnvironment } from '../../support/server.mjs';

function copyOfScripts() {
  const copy = path.join(scratchDirectory(), 'a checkout');
  for (const folder of ['scripts', 'examples/helpdesk']) {
    fs.cpSync(inCheckout(folder), path.join(copy, folder), { recursive: true });
  }
  return copy;
}

/** Starts the script, and gives it with the two commands that it suggests and the link that it ends with. */
async function startScript(t, copy, variables = {}) {
  const env = { ...plainEnvironment, LOCKSTEP_BINARY: binary, ...variables };
  const child = new Child(path.join(copy, 'scripts/run'), ['--port', 0], { env });
  atEnd(t, () => child.stop());
  const [, link] = await child.printed(/Ctrl-C.*\n +(http:\S+)\n$/);
  const [signIn, firstRequest] = child.stdout.match(/curl .*\\\n.*/g);
  return { child, signIn, firstRequest, link };
}

const paste = async (command) => JSON.parse(await run('sh', ['-c', command], { env: { PATH: process.env.PATH } }));

test('the commands and the link that it prints work as they stand, on the first run and the next', async (t) => {
  const copy = copyOfScripts();
  for (const signal of ['SIGINT', 'SIGTERM']) {
    const { child, signIn, firstRequest, link } = await startScript(t, copy);
    assert.match(await (await fetch(link)).text(), /<div id="root">/);
    assert.equal((await paste(signIn)).user.email, 'admin@example.com');
    assert.equal((await paste(firstRequest)).total, 3);
    assert.equal(await child.stop(signal), 0);
  }
  assert.equal(fs.statSync(path.join(copy, 'var/admin-password')).mode & 0o777, 0o600);
});

test('an admin given in variables is used, and their password is not printed', async (t) => {
  const variables = { LOCKSTEP_ADMIN_EMAIL: 'me@example.com', LOCKSTEP_ADMIN_PASSWORD: 'quote"s and $igns' };
  const { child, signIn, firstRequest } = await startScript(t, copyOfScripts(), variables);
  assert.match(signIn, /me@example\.com/);
  assert.equal((await paste(firstRequest)).total, 3);
  assert.doesNotMatch(child.stdout + child.stderr, /and \$igns/);
});
