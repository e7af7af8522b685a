// The latency of a get by id on PostgreSQL, at half of the rate that `wrk` has just reached.
import { newDatabase } from '../../tests/support/database.mjs';
import { withScope } from '../../tests/support/scope.mjs';
import { startLockstep } from '../contenders/lockstep.mjs';
import { each, interleave, paced, ratios, wrk } from '../load.mjs';
import { tables } from '../orders.mjs';
import { checkCall, prepare } from '../workload.mjs';
import { workload } from './get-by-id.mjs';

export const measure = ({ postgres, seconds, repeats }) =>
  withScope(async (scope) => {
    const lockstep = await startLockstep(scope, await newDatabase('postgres', postgres.url));
    const [gets, expected] = [await prepare(lockstep, workload), await checkCall(lockstep, workload, 0)];
    const get = lockstep.request(workload, 0, tables.read);
    let rate;
    const runs = await interleave(repeats, {
      rate: async () => (rate = (await wrk(gets, Math.min(seconds, 2))).rate / 2),
      get: () => paced(lockstep.url, get, { expected, rate, seconds }),
      // It needs no database, so it bounds what the client and the machine add.
      floor: () => paced(lockstep.url, { ...get, path: '/api/v1/health' }, { rate, seconds: 1 }),
    });
    const [medians, tails] = [each(runs.get, 'median'), each(runs.get, 'tail')];
    return [
      { name: 'Half the top rate', unit: '/s', samples: runs.rate },
      { name: 'A get, median', unit: 'ms', samples: medians },
      { name: '  99th percentile', unit: 'ms', samples: tails },
      { name: '  against the median', unit: 'x', samples: ratios(tails, medians), under: 5 },
      // A server that falls behind has a median as long as its tail, which must not pass.
      { name: '  median wait to be sent', unit: 'ms', samples: each(runs.get, 'late'), under: 1 },
      { name: "  the client's share of a core", unit: '%', samples: each(runs.get, 'busy') },
      { name: 'The floor: /health, median', unit: 'ms', samples: each(runs.floor, 'median') },
      { name: '  99th percentile', unit: 'ms', samples: each(runs.floor, 'tail') },
    ];
  });
