// The workload of `create`, which sets off no flow, on this build and on the one that --baseline names.
import { newDatabase } from '../../tests/support/database.mjs';
import { withScope } from '../../tests/support/scope.mjs';
import { startLockstep } from '../contenders/lockstep.mjs';
import { serverEntrant } from '../contest.mjs';
import { each, ratios } from '../load.mjs';
import { tables } from '../orders.mjs';
import { workload } from './create.mjs';

export const needs = 'baseline';

const figuresOf = (name, runs) => [
  { name, unit: '/s', samples: each(runs, 'rate') },
  { name: "  the server's CPU for each", unit: 'µs', samples: each(runs, 'server') },
  { name: "  PostgreSQL's CPU for each", unit: 'µs', samples: each(runs, 'database') },
];

export const measure = ({ postgres, seconds, repeats, baseline }) =>
  withScope(async (scope) => {
    async function enter(executable) {
      const contender = async () =>
        startLockstep(scope, await newDatabase('postgres', postgres.url), undefined, { executable });
      return { ...(await serverEntrant('lockstep', tables.written, workload, { contender, seconds })), runs: [] };
    }
    const [other, own] = [await enter(baseline), await enter()];
    // They take turns to go first, so that neither always inherits the other's checkpoint or vacuum.
    for (let round = 0; round < repeats; round++) {
      for (const { take, runs } of round % 2 === 0 ? [other, own] : [own, other]) runs.push(await take(round));
    }
    const shares = ratios(each(own.runs, 'rate'), each(other.runs, 'rate'), 100);
    return [
      ...figuresOf('Creates on the baseline', other.runs),
      ...figuresOf('Creates on this build', own.runs),
      { name: '  as a share of the baseline', unit: '%', samples: shares, atLeast: 100 },
    ];
  });
