// A throw-away Redis on loopback.
import { Child, freePort, run, scratchDirectory } from './processes.mjs';
import { atEnd } from './scope.mjs';

export class Redis {
  #child;
  #password;

  port;

  /** It stops with `scope`. */
  static async create(scope, { password = '' } = {}) {
    const redis = new Redis();
    redis.port = await freePort();
    redis.#password = password;
    atEnd(scope, () => redis.stop());
    return redis.start();
  }

  get url() {
    return `redis://${this.#password && `:${encodeURIComponent(this.#password)}@`}127.0.0.1:${this.port}`;
  }

  async start() {
    const flags = ['--bind', '127.0.0.1', '--port', this.port, '--save', '', '--requirepass', this.#password];
    this.#child = new Child('redis-server', flags, { cwd: scratchDirectory(), lastSignal: 'SIGKILL' });
    await this.#child.printed(/Ready to accept/);
    return this;
  }

  stop() {
    return this.#child.stop('SIGKILL');
  }

  /** Runs one command, and gives what it prints. */
  async command(...words) {
    return (await run(...this.#client(words))).trim();
  }

  /** Subscribes until the scope ends. Gives a function that gives the messages so far. */
  async subscribe(scope, channel) {
    const child = new Child(...this.#client(['SUBSCRIBE', channel]));
    atEnd(scope, () => child.stop());
    await child.printed(/^1$/m);
    return () => [...child.stdout.matchAll(/^message\n.*\n(.*)\n/gm)].map(([, text]) => text);
  }

  #client(words) {
    const env = { PATH: process.env.PATH, ...(this.#password && { REDISCLI_AUTH: this.#password }) };
    return ['redis-cli', ['-h', '127.0.0.1', '-p', this.port, '--raw', ...words], { env }];
  }
}
