// An item's history, and the body of any of its versions.
import { get, pathOf } from './api.js';

/** @import { Change, Item } from './api.js' */
/** @typedef {{ path: string, value: unknown }} Entry */
/** @typedef {{ added: Entry[], removed: Entry[], changed: { path: string, to: unknown }[] }} Diff */

export class Versions {
  /**
   * @param {Item} item
   * @param {Change[]} events The oldest first.
   */
  constructor(item, events) {
    this.item = item;
    this.events = events;
    /** The last event that was not a draft. It may be a deletion. */
    this.live = events.findLast(({ draft }) => !draft);
  }

  /** @param {Item} item */
  static async of(item) {
    return new Versions(item, (await get(`${pathOf(item)}/history`)).events);
  }

  /**
   * What was live when this event came.
   * @param {Change} event
   */
  before(event) {
    return this.events.findLast(({ draft, version }) => !draft && version < event.version);
  }

  /**
   * The API gives differences between top-level keys. Those of the first version are its whole body.
   * @param {Change | undefined} event
   * @returns {Promise<object>}
   */
  async bodyOf(event) {
    if (!event?.hash) return {};
    const first = this.events[0].version;
    const queries = [`to=${first}`, ...(event.version === first ? [] : [`from=${first}&to=${event.version}`])];
    /** @type {Diff[]} */
    const diffs = await Promise.all(queries.map((query) => get(`${pathOf(this.item)}/diff?${query}`)));
    const body = new Map();
    for (const { added, changed, removed } of diffs) {
      for (const { path, value } of added) body.set(path, value);
      for (const { path, to } of changed) body.set(path, to);
      for (const { path } of removed) body.delete(path);
    }
    return Object.fromEntries(body);
  }
}
