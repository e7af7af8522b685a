// Many records at once: bulk writes, imports and exports.
import { grant, newSet, newUser, ok, query } from './api.mjs';
import { until } from './concurrency.mjs';

const bulkLimit = 200;

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

export const lookup = (reference, rest) => ({ type: 'lookup', reference, ...rest });

export const summary = (object, operation, field = 'id', rest = {}) => ({
  type: 'summary',
  summaryOperations: { object, function: operation, field, ...rest },
});

/** A field's options, from `{ value: label }`. */
export const optionsOf = (labels) => Object.entries(labels).map(([value, label]) => ({ value, label }));

/** Creates any number of records, and gives them. */
export async function createMany(caller, object, rows) {
  const records = [];
  for (let start = 0; start < rows.length; start += bulkLimit) {
    const reply = caller.post(`/data/${object}/createMany`, rows.slice(start, start + bulkLimit));
    records.push(...(await ok(reply, 201)).records);
  }
  return records;
}

/** One field of every record, as `{ [key]: value }`. */
export async function valuesOf(caller, object, field, key = 'id') {
  const records = await query(caller, object, { fields: [key, field] });
  return Object.fromEntries(records.map((record) => [record[key], record[field]]));
}

/** A new user who holds a permission set with these `objects` and `fields`. */
export async function userWith(root, objects, fields = {}) {
  const user = await newUser(root);
  await grant(root, user, await newSet(root, objects, { fields }));
  return user;
}

/** A file whose columns are the keys of the first row. No cell may need quotes. */
export function csvOf(rows) {
  const columns = Object.keys(rows[0]);
  return [columns, ...rows.map((row) => columns.map((column) => row[column]))].map((cells) => `${cells}\n`).join('');
}

const sendFile = (route) => (caller, object, file, options) =>
  caller.post(`/data/${object}/${route}?${new URLSearchParams(options)}`, file, {
    'content-type': 'application/x-www-form-urlencoded', // What `curl --data-binary` says of any file.
  });

/** Each sends text or bytes as the raw body, with options in the query string, and gives the response. */
export const importFile = sendFile('import');
export const startJob = sendFile('import/jobs');

/** Waits until an import job is as `isReady` wants it, by default ended, and gives it. */
export async function awaitJob(caller, id, isReady = ({ status }) => !['pending', 'running'].includes(status)) {
  let job;
  await until(async () => isReady((job = await ok(caller.get(`/data/import/jobs/${id}`)))));
  return job;
}

/** Gives `{ status, headers, bytes, text }`. */
export async function exportFile(caller, object, options) {
  const response = await fetch(`${caller.server.url}/api/v1/data/${object}/export?${new URLSearchParams(options)}`, {
    headers: { authorization: `Bearer ${caller.token}` },
  });
  const bytes = Buffer.from(await response.arrayBuffer());
  return { status: response.status, headers: response.headers, bytes, text: bytes.toString() };
}
