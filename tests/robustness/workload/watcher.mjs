// A client of the metadata watch. It resumes on any replica when a stream ends, and lists again after a 410.
import http from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';

import { acknowledges } from '../client.mjs';
import { now } from '../history.mjs';

function parse(block) {
  const fields = Object.fromEntries([...block.matchAll(/^(\w+): ?(.*)$/gm)].map(([, key, value]) => [key, value]));
  return { kind: fields.event, id: fields.id, data: JSON.parse(fields.data) };
}

export class Watcher {
  #context;
  #random;
  #settings;
  #hangUp = () => {};
  #isStopping = false;

  /** Where it stands: a seq, and the id of the last message if there was one. */
  cursor = { seq: 0 };

  /** With `hops`, it also leaves each stream after a moment. `filter` is a type of item. */
  constructor(context, random, settings) {
    this.#context = context;
    this.#random = random;
    this.#settings = settings;
  }

  async run() {
    const { client, history } = this.#context;
    const { watcher, filter } = this.#settings;
    while (!this.#isStopping) {
      const replica = client.pickReplica(this.#random);
      const stream = await this.#stream(replica);
      history.add('watch', { watcher, filter, replica, ...stream, end: now() });
      if (stream.status === 410) await this.#list(replica);
      if (stream.status !== 200) await sleep(50);
    }
  }

  /** Ends the present stream, so that the next one starts with a bookmark. */
  reopen() {
    this.#hangUp();
  }

  stop() {
    this.#isStopping = true;
    this.#hangUp();
  }

  async #list(replica) {
    const options = { answers: { 200: acknowledges } };
    const reply = await this.#context.client.call('list items', replica, 'GET /api/v1/meta/permission', options);
    if (reply.outcome === 'ok') this.cursor = { seq: Number(reply.headers['x-lockstep-seq']) };
  }

  #stream(replica) {
    const { testbed, root } = this.#context;
    const { filter, hops } = this.#settings;
    const from = this.cursor;
    const query = new URLSearchParams({ ...(filter && { type: filter }), ...(!from.id && { since: from.seq }) });
    const headers = { authorization: `Bearer ${root.token}`, ...(from.id && { 'last-event-id': from.id }) };
    const url = `http://127.0.0.1:${testbed.replicas[replica].port}/api/v1/meta/_watch?${query}`;
    const stream = { start: now(), from, messages: [] };

    return new Promise((resolve) => {
      const request = http.get(url, { headers, agent: false }, (response) => {
        Object.assign(stream, { status: response.statusCode, opened: now() });
        let unread = '';
        response.on('error', () => {});
        response.setEncoding('utf8').on('data', (text) => {
          if (stream.status !== 200 || request.destroyed) return;
          const blocks = (unread + text).split('\n\n');
          unread = blocks.pop();
          for (const block of blocks) this.#take(stream, parse(block));
        });
      });
      this.#hangUp = () => {
        stream.hasLeft = true;
        request.destroy();
      };
      const timer = hops && setTimeout(this.#hangUp, 50 + this.#random.below(1000));
      request.on('error', () => {}).on('close', () => resolve(clearTimeout(timer) ?? stream));
    });
  }

  #take(stream, { kind, id, data }) {
    if (kind === 'error') {
      stream.error = data.code;
      return;
    }
    const change = kind === 'change' ? [data.ref.type, data.ref.name, data.op, data.hash].join(' ').trim() : undefined;
    stream.messages.push({ at: now(), id, seq: data.seq, change });
    this.cursor = { seq: data.seq, id };
  }
}
