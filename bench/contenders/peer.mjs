// Runs a program that peers/install has put in place.
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { Child, scratchDirectory } from '../../tests/support/processes.mjs';
import { atEnd } from '../../tests/support/scope.mjs';
import { familyOf } from '../cpu.mjs';

const home = path.join(process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache'), 'lockstep', 'peers');

/**
 * Starts a peer's `command`, or else its server.mjs, and waits until `isReady`. Gives its `pid`, and functions to
 * `pause` and `resume` it.
 */
export async function startPeer(scope, { peer, command, args, env, isReady }) {
  const program = command
    ? [path.join(home, peer, 'node_modules/.bin', command)]
    : ['node', path.join(home, peer, 'server.mjs')];
  const child = new Child(program[0], [...program.slice(1), ...args], {
    cwd: scratchDirectory(),
    env: { PATH: `${home}/node/bin:${process.env.PATH}`, HOME: scratchDirectory(), NODE_ENV: 'production', ...env },
  });
  const signalAll = (name) => familyOf(child.pid).forEach(({ pid }) => process.kill(pid, name));
  const [pause, resume] = [() => signalAll('SIGSTOP'), () => signalAll('SIGCONT')];
  // ObjectStack's server is a child of its command, and can outlive a SIGTERM to that.
  const kill = () => signalAll('SIGKILL');
  process.prependListener('exit', kill);
  atEnd(scope, () => {
    process.off('exit', kill);
    kill();
    return child.ended;
  });
  const deadline = Date.now() + 300_000;
  while (!(await isReady().catch(() => false))) {
    if (child.hasEnded || Date.now() > deadline)
      throw new Error(`${peer} did not start:\n${child.stdout}${child.stderr}`);
    await sleep(250);
  }
  return { pid: child.pid, pause, resume };
}
