// The program's commands, run as a user runs them.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';

import { Child } from './processes.mjs';
import { atEnd } from './scope.mjs';
import { binary, plainEnvironment } from './server.mjs';

/** The environment in which a command acts for `caller`, who has a `token` and a `server`. */
export const environmentOf = (caller) =>
  caller ? { ...plainEnvironment, LOCKSTEP_URL: caller.server.url, LOCKSTEP_TOKEN: caller.token } : plainEnvironment;

export const start = (caller, ...args) =>
  new Child(binary, args, { env: environmentOf(caller), lastSignal: 'SIGKILL' });

/** Waits for a program, asserts its exit status, and gives it. */
export async function exits(status, child) {
  assert.equal(await child.ended, status, child.stdout + child.stderr);
  return child;
}

export const succeeds = (caller, ...args) => exits(0, start(caller, ...args));
export const fails = (caller, ...args) => exits(1, start(caller, ...args));

/** A caller whose server is this handler, on loopback. */
export async function mockServer(scope, handle, listener = http.createServer()) {
  await once(listener.on('request', handle).listen(0, '127.0.0.1'), 'listening');
  atEnd(scope, () => {
    listener.close(); // On Node 18 it returns nothing.
    listener.closeAllConnections();
  });
  const { port } = listener.address();
  return { token: 'mock-token', server: { port, url: `http://127.0.0.1:${port}` } };
}

/** Gives `{ status, stdout, stderr }`. */
export async function runCommand(args, { input, env } = {}) {
  const child = new Child(binary, args, { env: { ...plainEnvironment, ...env } });
  child.stdin.end(input);
  return { status: await child.ended, stdout: child.stdout, stderr: child.stderr };
}

/** All that the terminal shows is its `stdout`. No argument may hold a single quote. */
export function startAtTerminal(args) {
  const line = [binary, ...args].map((word) => `'${word}'`).join(' ');
  return new Child('script', ['--quiet', '--return', '--command', line, '/dev/null'], { env: plainEnvironment });
}
