// Building the page. Text only ever becomes text nodes.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 * @returns {T}
 */
export function control(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`The page has no ${kind.name} #${id}`);
  return found;
}

/** @param {string} id */
export const part = (id) => control(id, HTMLElement);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/** @typedef {'' | 'info' | 'good' | 'warn' | 'bad'} Tone */

/**
 * @param {string} text
 * @param {Tone} tone
 */
export const badge = (text, tone) => make('span', `badge ${tone}`, text);

/**
 * Shows the element with this text, or hides it if there is none.
 * @param {string} id
 * @param {string} text
 */
export function say(id, text) {
  const element = part(id);
  if (element.textContent !== text) element.textContent = text;
  element.hidden = text === '';
}

/**
 * In the reader's zone, with the date unless that is today.
 * @param {string} instant
 */
export function timeOf(instant) {
  const date = new Date(instant);
  const isToday = date.toDateString() === new Date().toDateString();
  const text = date.toLocaleString([], isToday ? { timeStyle: 'medium' } : { dateStyle: 'short', timeStyle: 'short' });
  return Object.assign(make('time', '', text), { dateTime: instant, title: instant });
}

/**
 * @param {string} address
 * @param {...(Node | string)} children
 */
export const linkTo = (address, ...children) => Object.assign(make('a', '', ...children), { href: address });

/**
 * @param {string} label
 * @param {() => void} onclick
 */
export const buttonOf = (label, onclick) => Object.assign(make('button', '', label), { onclick });

/** @param {...(Node | string)} cells */
export const rowOf = (...cells) => make('tr', '', ...cells.map((cell) => make('td', '', cell)));

/** @type {Map<string, string>} */
const drawn = new Map();

/**
 * Fills the element anew if `data` has changed. Drawing the same again would undo a selection of text, and the focus.
 * @param {string} id
 * @param {unknown} data
 * @param {() => (Node | string)[]} draw
 */
export function drawChanged(id, data, draw) {
  const text = JSON.stringify(data);
  if (drawn.get(id) === text) return;
  const element = part(id);
  const hadFocus = element.contains(document.activeElement);
  element.replaceChildren(...draw());
  if (hadFocus) element.querySelector(/** @type {'a'} */ ('a[aria-current]'))?.focus();
  drawn.set(id, text);
}

/** Has the page load what it shows now, and not at its next turn. */
export const askForRefresh = () => void dispatchEvent(new Event('refresh'));
