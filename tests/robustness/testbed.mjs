// Three replicas, PostgreSQL and Redis. Each replica reaches the two servers through links of its own.
import fs from 'node:fs';
import path from 'node:path';

import { postgresDatabase } from '../support/database.mjs';
import { Postgres, withPort } from '../support/postgres.mjs';
import { freePort } from '../support/processes.mjs';
import { Redis } from '../support/redis.mjs';
import { atEnd } from '../support/scope.mjs';
import { startServer } from '../support/server.mjs';
import { BusLink } from './bus-link.mjs';
import { Link } from './link.mjs';

class Replica {
  #scope;
  #options;
  #logFile;

  /** Its links, and its present process. Its port outlasts a restart. */
  database;
  bus;
  server;

  static async start(scope, id, { postgres, redis, logs, options }) {
    const replica = Object.assign(new Replica(), { id, port: await freePort() });
    replica.database = await Link.start(scope, postgres.port);
    replica.bus = redis && (await BusLink.start(scope, redis.port));
    replica.#scope = scope;
    replica.#logFile = path.join(logs, `replica-${id}.log`);
    replica.#options = {
      'kept-log-entries': keptLogEntries,
      'allow-addresses': '127.0.0.1',
      ...options,
      port: replica.port,
      artifact: null,
      database: withPort(postgres.url, replica.database.port),
      ...(redis && { bus: withPort(redis.url, replica.bus.port) }),
    };
    fs.writeFileSync(replica.#logFile, '');
    await replica.boot();
    return replica;
  }

  async boot() {
    this.server = await startServer(this.#scope, this.#options);
    const { child } = this.server;
    child.ended.then(() => fs.appendFileSync(this.#logFile, child.stderr));
  }
}

/** So few that replicas sleep past them. */
export const keptLogEntries = 100;

export class Testbed {
  /** The primary. A failover replaces it. */
  postgres;
  replicas;

  /** The link of the clients that send plain SQL. */
  sqlLink;

  /** `options` go to `startServer`, but for a `bus` of `redis`. The replicas' logs are left in the folder `logs`. */
  static async start(scope, logs, options) {
    const testbed = Object.assign(new Testbed(), { scope, postgres: await Postgres.create() });
    atEnd(scope, () => testbed.postgres.stop());
    // Every guard that trips is an error, and would be logged.
    await testbed.sql('ALTER SYSTEM SET log_min_messages = log; SELECT pg_reload_conf()');
    testbed.sqlLink = await Link.start(scope, testbed.postgres.port);
    const parts = { postgres: testbed.postgres, redis: options.bus === 'redis' && (await Redis.create(scope)), logs };
    const boots = [0, 1, 2].map((id) => Replica.start(scope, id, { ...parts, options }));
    await Promise.allSettled(boots); // If one fails, the scope must still get to own the others.
    testbed.replicas = await Promise.all(boots);
    return testbed;
  }

  /** Every link to the database. */
  get links() {
    return [this.sqlLink, ...this.replicas.map(({ database }) => database)];
  }

  /** The harness's own way to the primary, which no fault touches. */
  sql(text) {
    return postgresDatabase(this.postgres.url).sql(text);
  }

  async logPosition() {
    return Number(await this.sql('SELECT position FROM lockstep_head'));
  }

  /** Adds `count` entries or so to the change log, which concern nobody. */
  growLog(count) {
    return this.sql(`INSERT INTO sys_user_position (id, user_id, position)
        SELECT 'filler' || n, 'nobody', 'filler' || n FROM generate_series(1, ${Math.ceil(count / 2)}) AS n;
      DELETE FROM sys_user_position WHERE user_id = 'nobody'`);
  }
}
