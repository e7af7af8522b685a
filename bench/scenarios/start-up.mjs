// From starting the process to the first 200 from /ready. A first boot also creates the tables, the app and the admin.
import { ok } from '../../tests/support/api.mjs';
import { newDatabase } from '../../tests/support/database.mjs';
import { withScope } from '../../tests/support/scope.mjs';
import { startServer } from '../../tests/support/server.mjs';
import { interleave } from '../load.mjs';

export const millisecondsToReady = (database, options) =>
  withScope(async (scope) => {
    const start = performance.now();
    const server = await startServer(scope, { database: database.url, ...options });
    await ok(server.anonymous.get('/ready'));
    return performance.now() - start;
  });

export async function measure({ postgres, repeats }) {
  const figures = [];
  for (const [store, label] of [
    ['postgres', 'PostgreSQL'],
    ['sqlite', 'SQLite'],
  ]) {
    let database;
    const times = await interleave(repeats, {
      'first boot': async () => millisecondsToReady((database = await newDatabase(store, postgres.url))),
      restart: () => millisecondsToReady(database),
    });
    for (const [name, samples] of Object.entries(times)) {
      figures.push({ name: `${name} on ${label}`, unit: 'ms', samples, under: name === 'restart' ? 200 : 1000 });
    }
  }
  return figures;
}
