// The live list of changes: the environment's, and those of the session's organization, which views belong to.
import { badge, make, part } from './dom.js';
import { entryOf } from './entries.js';
import { Watch } from './watch.js';

/** @import { Change } from './api.js' */

const mostShown = 200;

export class Changes {
  /** @type {{ change: Change, element: HTMLElement }[]} The latest first. */
  #shown = [];
  /** @type {AbortController | null} */
  #following = null;
  #watches;
  #onNews;

  /**
   * @param {string[]} orgs
   * @param {(change?: Change) => void} onNews Without a change, anything may have changed.
   */
  constructor(orgs, onNews) {
    this.#watches = orgs.map((org) => new Watch(org, this));
    this.#onNews = onNews;
    part('change-list').replaceChildren();
    part('no-changes').hidden = false;
    part('stream-state').replaceChildren(badge('connecting', ''));
  }

  start() {
    if (this.#following) return;
    this.#following = new AbortController();
    for (const watch of this.#watches) watch.follow(this.#following.signal);
  }

  stop() {
    this.#following?.abort();
    this.#following = null;
  }

  /** @param {Change} change */
  changed(change) {
    const title = [make('strong', '', change.ref.name)];
    const element = make('li', '', entryOf(change, title, `${change.ref.type} · v${change.version} · `));
    // Each scope comes in its own order, and the two are merged by time.
    const older = this.#shown.findIndex((one) => one.change.ref.org === change.ref.org || one.change.ts <= change.ts);
    part('change-list').insertBefore(element, this.#shown[older]?.element ?? null);
    this.#shown.splice(older < 0 ? this.#shown.length : older, 0, { change, element });
    for (const dropped of this.#shown.splice(mostShown)) dropped.element.remove();
    part('no-changes').hidden = true;
    this.#onNews(change);
  }

  /**
   * The database was restored, and no longer holds what was shown of this scope.
   * @param {string} org
   */
  rewound(org) {
    this.#shown = this.#shown.filter(({ change }) => change.ref.org !== org);
    part('change-list').replaceChildren(...this.#shown.map(({ element }) => element));
    part('no-changes').hidden = this.#shown.length > 0;
    this.#onNews();
  }

  stateChanged() {
    const isLive = this.#watches.every((watch) => watch.isLive);
    part('stream-state').replaceChildren(isLive ? badge('live', 'good') : badge('connecting', 'warn'));
  }
}
