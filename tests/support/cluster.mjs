// Servers on a database of their own, with the admin signed in.
import { after, before, describe } from 'node:test';

import { signIn } from './api.mjs';
import { newDatabase, stores } from './database.mjs';
import { Scope } from './scope.mjs';
import { startServer } from './server.mjs';

/**
 * Boots `replicas` servers at once, on a new database of the named store or on the given one. Other options go to
 * `startServer`. Gives `{ database, servers, root, peer }`: the admin on the first server, and on the last.
 *
 * The bus is off, since a quick message would hide a missing check. `bus: null` leaves the store's own on.
 */
export async function startCluster(scope, store, { replicas = 1, bus = 'none', ...options } = {}) {
  const database = typeof store === 'string' ? await newDatabase(store) : store;
  const boots = Array.from({ length: replicas }, () => startServer(scope, { database: database.url, bus, ...options }));
  await Promise.allSettled(boots); // If one fails, the scope must still get to own the others.
  const servers = await Promise.all(boots);
  const root = await signIn(servers[0]);
  return { database, servers, root, peer: root.on(servers.at(-1)) };
}

/** In a `describe`: a cluster for all its tests. The object that it gives is filled in before they run. */
export function useCluster(store, options) {
  const scope = new Scope();
  const cluster = {};
  before(async () => Object.assign(cluster, await startCluster(scope, store, options)));
  after(() => scope.close());
  return cluster;
}

/** A `describe` for each store. */
export function onEachStore(define) {
  for (const store of stores) describe(store, () => define(store));
}
