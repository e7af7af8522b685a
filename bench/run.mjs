// What scripts/bench runs. Each module in scenarios/ exports `measure({ postgres, seconds, repeats })`, which gives
// the figures that report.mjs prints. To add a scenario, add a module. One that exports a `workload` is a contest.
import fs from 'node:fs';
import os from 'node:os';
import { parseArgs } from 'node:util';

import { postgresDatabase } from '../tests/support/database.mjs';
import { Postgres } from '../tests/support/postgres.mjs';
import { inCheckout, run } from '../tests/support/processes.mjs';
import { withScope } from '../tests/support/scope.mjs';
import { contenderKeys, contendersIn, peerKeys } from './contest.mjs';
import { isMissed, printFigures } from './report.mjs';

const scenarios = fs
  .readdirSync(inCheckout('bench/scenarios'))
  .map((file) => file.replace(/\.mjs$/, ''))
  .sort();

function requireAmong(known, kind, names) {
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`unknown ${kind} '${unknown}'; choose among ${known.join(', ')}`);
}

function readArguments() {
  const options = {
    seconds: { type: 'string', default: '5' },
    repeats: { type: 'string', default: '5' },
    peers: { type: 'boolean', default: false },
    only: { type: 'string' },
    json: { type: 'string' },
  };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  for (const name of ['seconds', 'repeats']) {
    if (!/^[1-9]\d*$/.test(values[name])) throw new Error(`--${name} takes a positive whole number`);
  }
  const only = values.only?.split(',');
  requireAmong(contenderKeys, 'contender', only ?? []);
  requireAmong(scenarios, 'scenario', positionals);
  return { ...values, only, named: positionals, seconds: Number(values.seconds), repeats: Number(values.repeats) };
}

async function choose({ named, only }) {
  const load = async (name) => ({ name, ...(await import(`./scenarios/${name}.mjs`)) });
  const chosen = await Promise.all((named.length > 0 ? named : scenarios).map(load));
  const others = chosen.filter(({ workload }) => !workload);
  if (only && named.length > 0 && others.length > 0) throw new Error(`--only does not apply to ${others[0].name}`);
  return { contests: chosen.filter(({ workload }) => workload), others: only ? [] : others };
}

async function describeRun({ postgres, seconds, repeats }) {
  const version = await postgresDatabase(postgres.url).sql('SHOW server_version');
  return [
    `${os.availableParallelism()} cores (${os.cpus()[0]?.model}), shared by the server, the database and the load`,
    `PostgreSQL ${version}; load average at the start ${os.loadavg()[0].toFixed(2)}`,
    `Medians of ${repeats} runs (lowest to highest); each run of load lasts ${seconds} s`,
  ];
}

async function main() {
  const options = readArguments();
  const { contests, others } = await choose(options);
  if (options.peers || options.only?.some((key) => peerKeys.includes(key))) {
    await run(inCheckout('bench/peers/install'), [], { stdio: ['pipe', 'pipe', 'inherit'] });
  }
  const postgres = await Postgres.create({ durable: true });
  const results = { conditions: await describeRun({ ...options, postgres }), scenarios: {} };
  const save = () => options.json && fs.writeFileSync(options.json, `${JSON.stringify(results, null, 2)}\n`);
  save(); // A path that cannot be written fails now.
  console.log(results.conditions.join('\n'));

  // A scenario that fails does not cost a long run the figures of the others.
  let status = 0;
  async function take({ name, measure, workload }, shared) {
    console.log(`\n${name}`);
    try {
      const figures = await measure({ ...options, postgres, ...shared });
      printFigures(figures);
      results.scenarios[name] = { title: workload?.title, figures };
      if (figures.some(isMissed)) status ||= 1;
    } catch (error) {
      console.error(`bench: ${name} FAILED: ${error.message}`);
      results.scenarios[name] = { failure: error.message };
      status = 2;
    }
    save();
  }

  await withScope(async (scope) => {
    const contender = contendersIn(scope, postgres);
    for (const scenario of contests) await take(scenario, { contender });
  });
  for (const scenario of others) await take(scenario);
  await postgres.stop();
  process.exitCode = status;
}

await main().catch((error) => {
  console.error(`bench: ${error.message}`);
  process.exit(2);
});
