// The server's API, under the browser's session cookie.

/** @typedef {{ type: string, name: string }} Item */

/**
 * An event of an item's history.
 * @typedef {object} Change
 * @property {number} seq
 * @property {string} op
 * @property {Item & { org: string }} ref
 * @property {number} version
 * @property {string | null} hash Null for a deletion.
 * @property {string | null} actor
 * @property {string} ts
 * @property {string} [message]
 * @property {boolean} [draft]
 */

export class Refusal extends Error {
  /**
   * @param {number} status Zero if the server did not answer.
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Throws a Refusal unless the answer is a 2xx.
 * @param {string} path
 * @param {RequestInit} options
 */
export async function send(path, options) {
  const response = await fetch(`/api/v1${path}`, { cache: 'no-store', ...options }).catch(() => {
    throw new Refusal(0, 'The server does not answer.');
  });
  if (response.ok) return response;
  // Errors come in three shapes, and a proxy's in none of them.
  const body = await response.json().catch(() => ({}));
  const message = body.error?.message ?? body.error ?? body.message ?? `The server answered ${response.status}.`;
  /** @type {{ message: string }[]} */
  const issues = body.issues ?? [];
  const more = issues.map((issue) => issue.message).filter((text) => !message.includes(text));
  throw new Refusal(response.status, [message, ...more].join('\n'));
}

/** @param {string} path */
export const get = async (path) => (await send(path, { signal: AbortSignal.timeout(15_000) })).json();

/**
 * @param {string} path
 * @param {object} body
 */
export async function post(path, body) {
  const headers = { 'content-type': 'application/json' };
  return (await send(path, { method: 'POST', headers, body: JSON.stringify(body) })).json();
}

/** @param {Item} item */
export const pathOf = ({ type, name }) => `/meta/${encodeURIComponent(type)}/${encodeURIComponent(name)}`;

/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
