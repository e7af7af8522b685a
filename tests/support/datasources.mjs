// Other databases, and the datasources that name them.
import assert from 'node:assert/strict';
import path from 'node:path';

import { ok, unique } from './api.mjs';
import { useCluster } from './cluster.mjs';
import { newDatabase, sqliteDatabase } from './database.mjs';
import { scratchDirectory } from './processes.mjs';

export const secretKey = 'c3'.repeat(32);

/** In a `describe`: two replicas with one key and one data directory, which is the cluster's `directory`. */
export function useSourceCluster(store, { env, ...options } = {}) {
  const directory = scratchDirectory();
  const flags = { replicas: 2, artifact: null, 'data-dir': directory, env: { LOCKSTEP_SECRET_KEY: secretKey, ...env } };
  return Object.assign(useCluster(store, { ...flags, ...options }), { directory });
}

/** The keys of a datasource for the PostgreSQL database at this URL. */
export function wayTo(url) {
  const { hostname, port, pathname, username, password } = new URL(url);
  const config = { host: hostname, port: Number(port), database: pathname.slice(1), username };
  return { driver: 'postgres', config, secret: password };
}

/** An empty database that no datasource names yet. Gives `{ database, way }`. */
export async function newPlace({ directory }, store) {
  if (store === 'postgres') {
    const database = await newDatabase(store);
    return { database, way: wayTo(database.url) };
  }
  const filename = `${unique('db')}.db`;
  return { database: sqliteDatabase(path.join(directory, filename)), way: { driver: 'sqlite', config: { filename } } };
}

/** Saves a datasource under a new name, and gives the name. */
export async function saveSource(root, keys) {
  const name = unique('ds');
  await ok(root.post('/datasources', { name, ...keys }), 201);
  return name;
}

/** A datasource on an empty database. Gives `{ datasource, database }`. */
export async function newSource(cluster, store, rest) {
  const { database, way } = await newPlace(cluster, store);
  return { datasource: await saveSource(cluster.root, { ...way, ...rest }), database };
}

/** Asserts the status and the code of a refusal, and that its message matches. */
export async function refusedFor(call, status, code, pattern) {
  const body = await ok(call, status);
  assert.equal(body.code ?? body.error.code, code);
  assert.match(body.error.message ?? body.error, pattern instanceof RegExp ? pattern : new RegExp(pattern));
}
