// An event as an entry of a list, and the address that it links to.
import { addressOfParts, addressParts } from './address.js';
import { get } from './api.js';
import { badge, make, timeOf } from './dom.js';

/** @import { Change, Item } from './api.js' */
/** @import { Tone } from './dom.js' */

/** @type {Record<string, Tone>} */
const tones = { create: 'good', publish: 'info', update: 'info', revert: 'warn', delete: 'bad' };

/** @type {Map<string, Promise<string>>} */
const userNames = new Map();

/**
 * @param {Item} item
 * @param {number} [version]
 */
export const addressOf = ({ type, name }, version) => addressOfParts([type, name, ...(version ? [version] : [])]);

/** The item that the page's address names: `#object/desk_ticket`, or `#object/desk_ticket/3`. */
export function addressed() {
  const [type, name, version] = addressParts();
  return type && name ? { type, name, version: Number(version) } : null;
}

/** @param {string | null} actor */
function nameOf(actor) {
  const element = make('span', '', actor ? '…' : 'system');
  if (!actor) return element;
  const name =
    userNames.get(actor) ??
    get(`/data/sys_user/${encodeURIComponent(actor)}?select=name,email`).then(
      ({ record }) => record.name || record.email,
      () => actor,
    );
  userNames.set(actor, name);
  name.then((text) => (element.textContent = text));
  return element;
}

/**
 * @param {Change} change
 * @param {(Node | string)[]} title
 * @param {string} detail
 */
export function entryOf(change, title, detail) {
  const kind = change.draft ? badge('draft', '') : badge(change.op, tones[change.op] ?? '');
  const link = make(
    'a',
    '',
    make('div', 'line', make('span', '', ...title), kind),
    make('div', 'line quiet', make('span', '', detail, nameOf(change.actor)), timeOf(change.ts)),
  );
  if (change.message) link.append(make('q', '', change.message));
  link.href = addressOf(change.ref, change.version);
  return link;
}
