// Child processes, scratch directories and ports. None outlives this process, however it ends.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const running = new Set();
const directories = [];

process.on('exit', () => {
  for (const child of running) child.signal(child.lastSignal);
  for (const directory of directories) fs.rmSync(directory, { recursive: true, force: true, maxRetries: 10 });
});
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.on(name, () => process.exit(128 + os.constants.signals[name]));
}
// Not the signal itself, which a write to any closed socket raises too.
process.stdout.on('error', () => process.exit(128 + os.constants.signals.SIGPIPE));

/** The absolute form of a path in the checkout. */
export const inCheckout = (relative) => fileURLToPath(new URL(`../../${relative}`, import.meta.url));

/** A running program. `stdout` and `stderr` grow as it writes; `ended` gives its exit code, or the signal's name. */
export class Child {
  stdout = '';
  stderr = '';
  hasEnded = false;
  #process;

  /** Takes the options of `spawn`, and `lastSignal`: what the program gets if it still runs when we exit. */
  constructor(program, args, { lastSignal = 'SIGTERM', ...options } = {}) {
    this.lastSignal = lastSignal;
    this.#process = spawn(program, args.map(String), options);
    this.pid = this.#process.pid;
    this.stdin = this.#process.stdin?.on('error', () => {});
    for (const name of ['stdout', 'stderr']) {
      this.#process[name]?.setEncoding('utf8').on('data', (text) => {
        this[name] += text;
        this.#process.emit('output');
      });
    }
    this.#process.on('error', (error) => (this.stderr += error.message));
    running.add(this);
    this.ended = new Promise((resolve) => {
      this.#process.on('close', (code, signal) => {
        running.delete(this);
        this.hasEnded = true;
        this.#process.emit('output');
        resolve(code ?? signal);
      });
    });
  }

  /** Waits until the stream holds a match, and gives it. Throws if the program ends or takes a minute. */
  async printed(pattern, stream = 'stdout') {
    const deadline = Date.now() + 60_000;
    while (!pattern.test(this[stream])) {
      if (this.hasEnded || Date.now() >= deadline) {
        throw new Error(`${this.#process.spawnfile} did not print ${pattern}:\n${this.stdout}${this.stderr}`);
      }
      await this.#nextOutput(deadline);
    }
    return this[stream].match(pattern);
  }

  #nextOutput(deadline) {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, deadline - Date.now());
      this.#process.once('output', () => resolve(clearTimeout(timer)));
    });
  }

  signal(name) {
    this.#process.kill(name);
  }

  /** Sends a signal and gives what `ended` gives. A program that ignores it for a minute is killed. */
  stop(signal = 'SIGTERM') {
    this.signal(signal);
    const timer = setTimeout(() => this.signal('SIGKILL'), 60_000);
    return this.ended.finally(() => clearTimeout(timer));
  }
}

/** Runs a program to its end and gives its standard output. Throws unless it succeeds. */
export async function run(program, args, { input, ...options } = {}) {
  const child = new Child(program, args, options);
  child.stdin.end(input);
  const status = await child.ended;
  if (status !== 0) throw new Error(`${program} ended with ${status}:\n${child.stdout}${child.stderr}`);
  return child.stdout;
}

export function scratchDirectory(parent = os.tmpdir()) {
  directories.push(fs.mkdtempSync(path.join(parent, 'lockstep-')));
  return directories.at(-1);
}

/** A free loopback port, below the range that the kernel hands out, so that it stays free while a server restarts. */
export async function freePort() {
  for (;;) {
    const port = 10_000 + Math.floor(Math.random() * 20_000);
    const isFree = await new Promise((resolve) => {
      const listener = net.createServer().on('error', () => resolve(false));
      listener.listen(port, '127.0.0.1', () => listener.close(() => resolve(true)));
    });
    if (isFree) return port;
  }
}
