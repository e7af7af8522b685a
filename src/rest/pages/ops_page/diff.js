// The differences between two bodies, down to single values.
import { make } from './dom.js';

/** @typedef {{ path: string, before: unknown, after: unknown }} Difference A side that lacks it is undefined. */

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

/**
 * Entries of two lists are paired by a key that tells them apart, so that an insertion does not shift all the rest.
 * @param {Record<string, unknown>[][]} lists
 */
function identityIn(lists) {
  return ['name', 'id', 'field', 'value'].find((key) =>
    lists.every(
      (list) => new Set(list.map((one) => one[key]).filter((id) => typeof id === 'string')).size === list.length,
    ),
  );
}

/**
 * @param {unknown} before
 * @param {unknown} after
 * @param {string} path
 * @returns {Difference[]}
 */
function differences(before, after, path) {
  /**
   * @param {[string, unknown][][]} sides
   * @param {(key: string) => string} pathTo
   */
  const within = (sides, pathTo) => {
    const [old, now] = sides.map((entries) => new Map(entries));
    const keys = [...new Set([...old.keys(), ...now.keys()])];
    return keys.flatMap((key) => differences(old.get(key), now.get(key), pathTo(key)));
  };

  if (isObject(before) && isObject(after)) {
    return within([before, after].map(Object.entries), (key) => (path ? `${path}.${key}` : key));
  }
  if (Array.isArray(before) && Array.isArray(after) && [...before, ...after].every(isObject)) {
    const key = identityIn([before, after]);
    const [old, now] = [before, after].map((list) => list.map((one, index) => String(key ? one[key] : index)));
    const found = within(
      [old.map((id, index) => [id, before[index]]), now.map((id, index) => [id, after[index]])],
      (id) => `${path}[${id}]`,
    );
    const orders = [old.filter((id) => now.includes(id)), now.filter((id) => old.includes(id))];
    const isReordered = orders[0].some((id, index) => id !== orders[1][index]);
    return isReordered ? [...found, { path: `${path} (order)`, before: orders[0], after: orders[1] }] : found;
  }
  return JSON.stringify(before) === JSON.stringify(after) ? [] : [{ path, before, after }];
}

/**
 * @param {unknown} value
 * @param {string} tone
 */
function cellOf(value, tone) {
  if (value === undefined) return make('td', 'quiet', '—');
  const line = JSON.stringify(value);
  return make('td', tone, make('pre', '', line.length <= 24 ? line : JSON.stringify(value, null, 2)));
}

/**
 * @param {object} before
 * @param {object} after
 */
export function diffOf(before, after) {
  const rows = differences(before, after, '').map((found) => {
    // A long path breaks between its parts.
    const parts = found.path.split(/(?=[.[])/).flatMap((text) => [make('wbr', ''), text]);
    const path = Object.assign(make('th', '', make('code', '', ...parts)), { scope: 'row' });
    return make('tr', '', path, cellOf(found.before, 'bad'), cellOf(found.after, 'good'));
  });
  if (rows.length === 0) return make('p', 'empty', 'The two do not differ.');
  const head = make('tr', '', ...['Field', 'Before', 'After'].map((title) => make('th', '', title)));
  return make('table', 'diff', make('thead', '', head), make('tbody', '', ...rows));
}
