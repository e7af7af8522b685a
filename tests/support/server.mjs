// Real `lockstep serve` processes.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';

import { adminLogin, client } from '../conformance/client.mjs';
import { Child, inCheckout, scratchDirectory } from './processes.mjs';
import { atEnd } from './scope.mjs';

export const binary = process.env.LOCKSTEP_BINARY ?? inCheckout('build/lockstep');
export const helpdesk = inCheckout('examples/helpdesk/objectstack.json');
export const readyLine = /^Lockstep \S+ is serving (http:\S+)\n/m;

/** This process's environment, less anything that would configure a server. */
export const plainEnvironment = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(LOCKSTEP_|NODE_TEST_)/.test(name)),
);

/** The path of a copy of the helpdesk artifact that `edit` has changed in place. */
export function editedHelpdesk(edit) {
  const artifact = JSON.parse(fs.readFileSync(helpdesk, 'utf8'));
  edit(artifact);
  const file = path.join(scratchDirectory(), 'objectstack.json');
  fs.writeFileSync(file, JSON.stringify(artifact));
  return file;
}

export function helpdeskWithConnector() {
  const connector = { name: 'desk_sync', label: 'Sync', type: 'api', syncConfig: { schedule: '0 0 * * *' } };
  return editedHelpdesk((artifact) => (artifact.connectors = [connector]));
}

/**
 * Starts `lockstep serve` and does not wait for it. `{ 'max-body': 100, force: true }` gives `--max-body 100 --force`.
 * By default it has a free port, the helpdesk app and the admin of the conformance cases; null takes a default away.
 * `via` is a command that runs it in its own place, such as `nsenter`. `executable` is another build.
 */
export function launch({ env = {}, via = [], executable = binary, ...flags }) {
  const present = (values) => Object.entries(values).filter(([, value]) => value !== null);
  const args = present({ port: 0, artifact: helpdesk, ...flags }).flatMap(([name, value]) =>
    value === true ? [`--${name}`] : [`--${name}`, value],
  );
  const admin = { LOCKSTEP_ADMIN_EMAIL: adminLogin.email, LOCKSTEP_ADMIN_PASSWORD: adminLogin.password };
  const [program, ...words] = [...via, executable, 'serve', ...args];
  return new Child(program, words, {
    env: Object.fromEntries(present({ ...plainEnvironment, ...admin, ...env })),
    cwd: scratchDirectory(),
    lastSignal: 'SIGKILL',
  });
}

/**
 * Launches a server and waits until it is ready. It stops with `scope`, a test's context or a `Scope`, and must then
 * exit cleanly: that is how a crash or a sanitizer's report fails a test.
 */
export async function startServer(scope, options) {
  const child = launch(options);
  let stopped;
  const stop = () =>
    (stopped ??= child.stop().then((status) => assert.equal(status, 0, `exit ${status}:\n${child.stderr}`)));
  const kill = (signal = 'SIGKILL') => (stopped ??= child.stop(signal));
  const [, url] = await child.printed(readyLine).catch(async (error) => {
    await kill();
    throw error;
  });
  atEnd(scope, stop);
  return { url, port: Number(new URL(url).port), child, anonymous: client({}, url), stop, kill };
}
