// One process's network path to a server on loopback, and the ways in which it can fail.
import { once } from 'node:events';
import net from 'node:net';

import { atEnd } from '../support/scope.mjs';

// The start of PostgreSQL's ReadyForQuery, which ends the answer to a round.
const ready = Buffer.from('Z\0\0\0\x05');

/** Each fault gives a function that ends it. */
export class Link {
  #pipes = new Set();
  #cuts = 0;
  #isBlackHole = false;
  #delayMs = null;
  #dooms = null;
  #holds = null;

  port;
  targetPort;

  /** How many connections or pieces of traffic the faults have met. */
  hits = 0;

  static async start(scope, targetPort) {
    const link = new this();
    const listener = net.createServer({ noDelay: true }, (near) => link.#relay(near)).listen(0, '127.0.0.1');
    await once(listener, 'listening');
    Object.assign(link, { port: listener.address().port, targetPort });
    atEnd(scope, () => {
      listener.close();
      link.#close(link.#pipes);
    });
    return link;
  }

  /** Closes every connection, and new ones at once. */
  cut() {
    this.#cuts++;
    this.#close(this.#pipes);
    return () => this.#cuts--;
  }

  /** Nothing passes, not even a close. In the end all of it arrives, or else the connections are reset. */
  blackHole(arrivesLate) {
    this.#isBlackHole = true;
    return () => {
      this.#isBlackHole = false;
      if (!arrivesLate) this.#close(this.#pipes);
      for (const pipe of this.#pipes) this.#drain(pipe);
    };
  }

  /** The connections that are open now carry nothing more, as when a firewall forgets them. New ones work. */
  strand() {
    const stranded = [...this.#pipes];
    for (const pipe of stranded) pipe.isStranded = true;
    return () => this.#close(stranded);
  }

  /** Each piece of traffic waits for as long as `delayMs()` says, and keeps its place. */
  delay(delayMs) {
    this.#delayMs = delayMs;
    return () => (this.#delayMs = null);
  }

  /** A round that `dooms` picks runs to its end in the database. Its connection is then closed, unanswered. */
  loseAnswers(dooms) {
    this.#dooms = dooms;
    return () => (this.#dooms = null);
  }

  /** What `holds` picks stays here, with all that follows it on its connection. The end waits for the answers. */
  holdBack(holds) {
    this.#holds = holds;
    return () => {
      this.#holds = null;
      const release = (pipe) => {
        pipe.isHeld = false;
        this.#drain(pipe);
        return pipe.to.destroyed || new Promise((resolve) => pipe.to.once('data', resolve).once('close', resolve));
      };
      return Promise.all([...this.#pipes].filter(({ isHeld }) => isHeld).map(release));
    };
  }

  /** Gives what takes the server's bytes on a new connection. It hands them on with `send`. */
  replyHandler(send) {
    return send;
  }

  #close(pipes) {
    for (const pipe of pipes) {
      this.hits++;
      this.#pipes.delete(pipe);
      pipe.to.destroy();
    }
  }

  #relay(near) {
    near.on('error', () => {});
    if (this.#cuts > 0) {
      this.hits++;
      near.destroy();
      return;
    }
    const far = net.connect({ host: '127.0.0.1', port: this.targetPort, noDelay: true }).on('error', () => {});
    const [up, down] = [far, near].map((to) => ({ to, queue: [] }));
    this.#pipes.add(up).add(down);
    const reply = this.replyHandler((chunk) => this.#send(down, chunk));
    let isDoomed = false;
    near.on('data', (chunk) => {
      isDoomed ||= this.#dooms?.(chunk);
      up.isHeld ||= this.#holds?.(chunk);
      this.#send(up, chunk);
    });
    far.on('data', (chunk) => {
      if (!isDoomed) reply(chunk);
      else if (chunk.includes(ready)) this.#close([up, down]);
    });
    near.on('close', () => this.#send(up, null));
    far.on('close', () => this.#send(down, null));
  }

  /** Null stands for the end of the stream. */
  #send(pipe, chunk) {
    if (pipe.isStranded || this.#isBlackHole || this.#delayMs) this.hits++;
    if (pipe.isStranded) return;
    pipe.queue.push({ chunk, due: this.#delayMs ? performance.now() + this.#delayMs() : 0 });
    if (pipe.queue.length === 1) this.#drain(pipe);
  }

  #drain(pipe) {
    while (pipe.queue.length > 0 && !this.#isBlackHole && !pipe.isHeld) {
      const { chunk, due } = pipe.queue[0];
      if (due > 0 && due > performance.now()) {
        setTimeout(() => this.#drain(pipe), due - performance.now());
        return;
      }
      pipe.queue.shift();
      if (chunk) {
        pipe.to.write(chunk);
      } else {
        this.#pipes.delete(pipe);
        pipe.to.end();
      }
    }
  }
}
