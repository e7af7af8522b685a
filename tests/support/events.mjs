// A reader of the metadata watch, and the history in the database to hold it against.
import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import http from 'node:http';

import { atEnd } from './scope.mjs';

function parse(block) {
  const fields = Object.fromEntries([...block.matchAll(/^(\w+): ?(.*)$/gm)].map(([, key, value]) => [key, value]));
  return { kind: fields.event, id: fields.id, data: JSON.parse(fields.data) };
}

/** Emits `message` for each whole one, and `progress` after each read and at the end. */
class Watcher extends EventEmitter {
  /** Every `{ kind, id, data }` so far. One that the end of the stream cut short is dropped, as in a browser. */
  messages = [];
  hasEnded = false;
  #response;

  constructor(response) {
    super();
    this.#response = response;
    this.headers = response.headers;
    let unread = '';
    response.setEncoding('utf8').on('data', (text) => {
      const blocks = (unread + text).split('\n\n');
      unread = blocks.pop();
      for (const message of blocks.map(parse)) {
        this.messages.push(message);
        this.emit('message', message);
      }
      this.emit('progress');
    });
    response.on('error', () => {});
    response.on('close', () => {
      this.hasEnded = true;
      this.emit('progress');
    });
  }

  /** The `data` of each message of one kind. */
  all(kind) {
    return this.messages.filter((message) => message.kind === kind).map(({ data }) => data);
  }

  /** Waits until `isDone` holds. Throws if the stream ends first, or after a time that only a fault could take. */
  async until(isDone) {
    let isLate = false;
    const timer = setTimeout(() => this.emit('progress', (isLate = true)), 30_000);
    while (!isDone() && !this.hasEnded && !isLate) await once(this, 'progress');
    clearTimeout(timer);
    if (isDone()) return;
    const last = JSON.stringify(this.messages.slice(-2));
    assert.fail(`the stream ${this.hasEnded ? 'ended' : 'is still open after 30 s'}, with ${last}`);
  }

  /** Waits for a change or a bookmark at `seq` or later, and gives all changes so far. */
  async through(seq) {
    await this.until(() => this.messages.some(({ data }) => data.seq >= seq));
    return this.all('change');
  }

  /** Waits for the first bookmark, and gives it. */
  async caughtUp() {
    const first = () => this.messages.find(({ kind }) => kind === 'bookmark');
    await this.until(first);
    return first();
  }

  /** Waits for the server to close the stream, and gives the codes of the errors that it sent. */
  async ended() {
    await this.until(() => this.hasEnded);
    return this.all('error').map(({ code }) => code);
  }

  /** Stops reading, and gives a function that goes on. */
  pause() {
    this.#response.pause();
    return () => this.#response.resume();
  }

  close() {
    this.#response.destroy();
  }
}

async function request(caller, query, lastEventId) {
  const headers = {
    ...(caller.token && { authorization: `Bearer ${caller.token}` }),
    ...(lastEventId && { 'last-event-id': lastEventId }),
  };
  const url = `${caller.server.url}/api/v1/meta/_watch?${new URLSearchParams(query)}`;
  const outgoing = http.get(url, { headers, agent: false }).on('error', () => {});
  return (await once(outgoing, 'response'))[0];
}

/** Opens a watch as `caller`, on the caller's replica. It is closed with `scope`. */
export async function watch(scope, caller, query = {}, lastEventId) {
  const response = await request(caller, query, lastEventId);
  const watcher = new Watcher(response);
  atEnd(scope, () => watcher.close());
  assert.equal(response.statusCode, 200);
  return watcher;
}

/** The `[status, code]` with which a watch is refused. One that is wrongly accepted gives `[200]` and does not hang. */
export async function watchRefusal(caller, query = {}, lastEventId) {
  const response = await request(caller, query, lastEventId);
  if (response.statusCode === 200) {
    response.destroy();
    return [200];
  }
  let text = '';
  for await (const chunk of response.setEncoding('utf8')) text += chunk;
  const body = JSON.parse(text);
  return [response.statusCode, body.code ?? body.error.code];
}

/** An event, in the form that `recordedEvents` gives. */
export const summary = ({ seq, op, ref, version, hash }) => [seq, op, ref.type, ref.name, version, hash].join('|');

/** The environment's history after `since`, less drafts, read with SQL. */
export async function recordedEvents(database, since = 0) {
  const rows = await database.sql(`
    SELECT event_seq, operation_type, type, name, version, checksum FROM sys_metadata_history
    WHERE organization_id IS NULL AND state <> 'draft' AND event_seq > ${since} ORDER BY event_seq`);
  return rows.split('\n').filter(Boolean);
}
