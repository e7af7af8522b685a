// Lockstep with a proxy before PostgreSQL that adds 20 ms to each round trip.
import { until } from '../../tests/support/concurrency.mjs';
import { newDatabase, postgresDatabase } from '../../tests/support/database.mjs';
import { withPort } from '../../tests/support/postgres.mjs';
import { Child, freePort, inCheckout } from '../../tests/support/processes.mjs';
import { atEnd, withScope } from '../../tests/support/scope.mjs';
import { startLockstep } from '../contenders/lockstep.mjs';
import { withCpu } from '../cpu.mjs';
import { each, interleave, pgbench, wrk } from '../load.mjs';
import { peakMegabytes } from '../memory.mjs';
import { prepare } from '../workload.mjs';
import { workload as getById } from './get-by-id.mjs';
import { workload as page } from './page.mjs';

const roundTripMs = 20;
const crowd = { connections: 256 };

export const measure = ({ postgres, seconds, repeats }) =>
  withScope(async (scope) => {
    const database = await newDatabase('postgres', postgres.url);
    const port = await freePort();
    const proxy = new Child(process.execPath, [
      inCheckout('tests/tools/delay-proxy.mjs'),
      port,
      postgres.port,
      roundTripMs,
    ]);
    atEnd(scope, () => proxy.stop());
    const far = postgresDatabase(withPort(database.url, port));
    await until(() => far.sql('SELECT 1').catch(() => false));

    const lockstep = await startLockstep(scope, database, far.url);
    const [gets, pages] = [await prepare(lockstep, getById), await prepare(lockstep, page)];
    proxy.signal('SIGUSR2');
    await wrk(gets, 1, crowd); // More batches fly at once now, on connections that have not prepared the get.

    const runs = await interleave(repeats, {
      bare: () => pgbench(far, 'SELECT 1;', 1, { clients: 1 }),
      list: () => wrk(pages, 1, { connections: 1 }),
      gets: () => withCpu({ proxy: proxy.pid }, () => wrk(gets, seconds, crowd)),
    });
    return [
      { name: 'A bare round trip, by pgbench', unit: 'ms', samples: runs.bare.map(({ rate }) => 1000 / rate) },
      { name: 'A warm page with its total, median', unit: 'ms', samples: each(runs.list, 'median'), under: 25 },
      { name: 'Gets by 256 clients', unit: '/s', samples: each(runs.gets, 'rate'), atLeast: 5000 },
      { name: '  median latency', unit: 'ms', samples: each(runs.gets, 'median') },
      {
        name: "  the proxy's share of a core",
        unit: '%',
        samples: runs.gets.map((run) => (run.proxy * run.rate) / 1e4),
      },
      { name: '  peak resident memory', unit: 'MB', samples: [peakMegabytes(lockstep.server)], under: 80 },
    ];
  });
