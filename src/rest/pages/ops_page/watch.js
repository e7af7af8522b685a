// Follows one scope's changes. EventSource would not do: it gives up at a 503, and does not tell of a 410.
import { Refusal, send, sleep } from './api.js';

/** @import { Change } from './api.js' */

// How many earlier events a new watch starts with.
const backlog = 30;

/**
 * @param {string} query
 * @param {string} lastId
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<Record<string, string>>} The lines of each event, by their names.
 */
async function* eventsOf(query, lastId, signal) {
  const { body } = await send(`/meta/_watch?${query}`, { signal, headers: lastId ? { 'last-event-id': lastId } : {} });
  if (!body) return;
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  // A bookmark comes every 5 s, so a longer silence is a dead connection.
  const hangUp = () => reader.cancel().catch(() => {});
  try {
    for (let text = ''; ;) {
      const timer = setTimeout(hangUp, 20_000);
      const { done, value } = await reader.read().finally(() => clearTimeout(timer));
      if (done) return;
      const events = (text + value).split('\n\n');
      text = events.pop() ?? '';
      for (const event of events) yield Object.fromEntries(event.split('\n').map((line) => line.split(/: (.*)/s)));
    }
  } finally {
    hangUp();
  }
}

export class Watch {
  isLive = false;
  #lastId = '';

  /**
   * @param {string} org
   * @param {{ changed(change: Change): void, rewound(org: string): void, stateChanged(): void }} listener
   */
  constructor(org, listener) {
    this.org = org;
    this.listener = listener;
  }

  /**
   * Goes on from where the last call ended, on whichever replica answers, until the signal.
   * @param {AbortSignal} signal
   */
  async follow(signal) {
    while (!signal.aborted) {
      try {
        await this.#read(signal);
      } catch (error) {
        if (error instanceof Refusal && error.status === 410) {
          this.#lastId = '';
          this.listener.rewound(this.org);
        }
      }
      this.#setLive(false);
      await sleep(1000);
    }
  }

  /** @param {AbortSignal} signal */
  async #read(signal) {
    let query = `org=${encodeURIComponent(this.org)}`;
    if (!this.#lastId) {
      for await (const { event, data } of eventsOf(query, '', signal)) {
        if (event === 'error') return;
        query += `&since=${Math.max(0, JSON.parse(data).seq - backlog)}`;
        break;
      }
    }
    for await (const { event, id, data } of eventsOf(query, this.#lastId, signal)) {
      if (event === 'error') return;
      this.#lastId = id;
      if (event === 'change') this.listener.changed(JSON.parse(data));
      else this.#setLive(true);
    }
  }

  /** @param {boolean} isLive */
  #setLive(isLive) {
    if (this.isLive === isLive) return;
    this.isLive = isLive;
    this.listener.stateChanged();
  }
}
