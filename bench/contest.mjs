// Runs a workload on pgbench, on Lockstep and on the peers, side by side. The workloads share one set of servers.
import { setTimeout as sleep } from 'node:timers/promises';

import { until } from '../tests/support/concurrency.mjs';
import { newDatabase } from '../tests/support/database.mjs';
import { startLockstep } from './contenders/lockstep.mjs';
import { startObjectStack } from './contenders/objectstack.mjs';
import { startPostGraphile } from './contenders/postgraphile.mjs';
import { familyTime, postmasterOf, withCpu } from './cpu.mjs';
import { defaultConnections, each, interleave, pgbench, ratios, wrk } from './load.mjs';
import { peakMegabytes } from './memory.mjs';
import { clerk, tables, userId } from './orders.mjs';
import { checkCall, prepare } from './workload.mjs';

const starters = {
  lockstep: startLockstep,
  sqlite: startLockstep,
  objectstack: startObjectStack,
  postgraphile: startPostGraphile,
};
export const peerKeys = ['objectstack', 'postgraphile'];
export const contenderKeys = ['pgbench', ...Object.keys(starters)];

// A peer warms up slowly, and the calls that are in flight when a run ends are a larger part of its count.
const peerRuns = { repeats: 3, leastSeconds: 5, calls: 20_000 };

/** Gives a function that starts a contender when it is first asked for. All stop with `scope`. */
export function contendersIn(scope, postgres) {
  const started = {};
  const start = async (key) =>
    starters[key](scope, await newDatabase(key === 'sqlite' ? 'sqlite' : 'postgres', postgres.url));
  return (key) => (started[key] ??= start(key));
}

export const untilIdle = (pid) =>
  until(async () => {
    const before = familyTime(pid);
    await sleep(100);
    return familyTime(pid) - before <= 10_000;
  });

/** A server goes on with the calls that `wrk` left behind, which must not fall into the next run. */
async function settle(contender, workload, table) {
  await checkCall(contender, workload, 0, table);
  await untilIdle(contender.pid);
}

/** The calls in flight when a run ends are half done on average, which matters at a peer's rate. */
function withUnfinished({ count, rate }, connections) {
  const credited = count + connections / 2;
  return { count: credited, rate: (rate * credited) / count };
}

// An entrant is `{ key, name, take(round) }`.

async function bareEntrants(workload, { contender, seconds }) {
  const { database, organization, reset } = await contender('lockstep');
  const pids = { database: await postmasterOf(database) };
  const parameters = { organization, clerk: userId(clerk) };
  return Object.entries(workload.bare).map(([name, text], index) => ({
    key: index === 0 ? 'pgbench' : name,
    name: `pgbench, ${name}`,
    async take() {
      if (workload.isWrite) await reset(tables.written);
      return withCpu(pids, () => pgbench(database, text, seconds, { parameters }));
    },
  }));
}

export async function serverEntrant(key, table, workload, options) {
  const contender = await options.contender(key);
  const { database, pid, connections = defaultConnections } = contender;
  const isPeer = peerKeys.includes(key);
  const seconds = isPeer ? Math.max(options.seconds, peerRuns.leastSeconds) : options.seconds;
  const pids = { server: pid, database: database.store === 'postgres' && (await postmasterOf(database)) };

  async function inTurn(work) {
    contender.resume?.();
    try {
      if (workload.isWrite) await contender.reset(table);
      const result = await work();
      await settle(contender, workload, table);
      return result;
    } finally {
      contender.pause?.();
    }
  }

  const script = await inTurn(async () => {
    await contender.getReadyFor?.(workload);
    return prepare(contender, workload, { table, ...(isPeer && { seconds, most: peerRuns.calls }) });
  });
  const load = () =>
    wrk(script, seconds, { connections }).then((run) => (isPeer ? withUnfinished(run, connections) : run));
  if (options.only) console.log(`  ${contender.name} is warm on ${table}: pid ${pid}, ${contender.url}`);

  const isQuiet = table === tables.quiet;
  return {
    key: isQuiet ? 'quiet' : key,
    name: isQuiet ? `${contender.name}, no activity` : contender.name,
    async take(round) {
      if (isPeer && round >= peerRuns.repeats) return undefined;
      const result = await inTurn(() => withCpu(pids, load));
      return { ...result, megabytes: peakMegabytes({ child: { pid } }) };
    },
  };
}

async function entrantsOf(workload, targets, options) {
  const keys = options.only ?? contenderKeys.filter((key) => options.peers || !peerKeys.includes(key));
  const table = workload.isWrite ? tables.written : tables.read;
  const entrants = keys.includes('pgbench') ? await bareEntrants(workload, options) : [];
  for (const key of Object.keys(starters).filter((candidate) => keys.includes(candidate))) {
    if (key === 'sqlite' && !targets.sqlite && !options.only) continue;
    entrants.push(await serverEntrant(key, table, workload, options));
    if (key === 'lockstep' && workload.isWrite && !options.only) {
      entrants.push(await serverEntrant(key, tables.quiet, workload, options));
    }
  }
  return entrants;
}

function figuresOf({ key, name }, runs, targets) {
  const rates = (of) => each(runs[of], 'rate');
  const figures = [{ name, key, unit: '/s', samples: rates(key), atLeast: targets[key]?.rate }];
  const add = (label, unit, samples, target) => figures.push({ name: `  ${label}`, unit, samples, ...target });

  if (runs[key][0].server !== undefined) add("the server's CPU for each", 'µs', each(runs[key], 'server'));
  if (runs[key][0].database !== undefined) add("PostgreSQL's CPU for each", 'µs', each(runs[key], 'database'));
  if (['lockstep', 'quiet'].includes(key) && runs.pgbench) {
    add('as a share of the limit', '%', ratios(rates(key), rates('pgbench'), 100), { atLeast: targets[key]?.share });
  }
  const peers = peerKeys.filter((peer) => runs[peer]).map(rates);
  if (key === 'lockstep' && peers.length > 0) {
    const faster = peers[0].map((_, round) => Math.max(...peers.map((peer) => peer[round])));
    add('against the faster peer', 'x', ratios(rates(key), faster), { atLeast: 10 });
  }
  if (key === 'sqlite' && runs.lockstep) {
    add('as a share of PostgreSQL', '%', ratios(rates(key), rates('lockstep'), 100), { atLeast: targets[key]?.share });
  }
  if (['lockstep', 'sqlite'].includes(key)) {
    add('peak resident memory so far', 'MB', [runs[key].at(-1).megabytes], { under: 80 });
  }
  return figures;
}

/** `targets` is `{ lockstep: { share }, sqlite?: { share | rate } }`. SQLite takes part where it has a target. */
export async function contest(workload, targets, options) {
  const entrants = await entrantsOf(workload, targets, options);
  const runs = await interleave(options.repeats, Object.fromEntries(entrants.map(({ key, take }) => [key, take])));
  return entrants.flatMap((entrant) => figuresOf(entrant, runs, targets));
}
