// What scripts/bench runs. Each module in scenarios/ exports `measure({ postgres, seconds, repeats })`, which gives
// the figures that report.mjs prints. To add a scenario, add a module.
import fs from 'node:fs';
import os from 'node:os';
import { parseArgs } from 'node:util';

import { postgresDatabase } from '../tests/support/database.mjs';
import { Postgres } from '../tests/support/postgres.mjs';
import { inCheckout } from '../tests/support/processes.mjs';
import { isMissed, printFigures } from './report.mjs';

const scenarios = fs
  .readdirSync(inCheckout('bench/scenarios'))
  .map((file) => file.replace(/\.mjs$/, ''))
  .sort();

function readArguments() {
  const options = { seconds: { type: 'string', default: '5' }, repeats: { type: 'string', default: '5' } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  for (const [name, text] of Object.entries(values)) {
    if (!/^[1-9]\d*$/.test(text)) throw new Error(`--${name} takes a positive whole number`);
  }
  const unknown = positionals.find((name) => !scenarios.includes(name));
  if (unknown) throw new Error(`unknown scenario '${unknown}'; choose among ${scenarios.join(', ')}`);
  const chosen = positionals.length > 0 ? positionals : scenarios;
  return { chosen, seconds: Number(values.seconds), repeats: Number(values.repeats) };
}

async function main() {
  const { chosen, seconds, repeats } = readArguments();
  const postgres = await Postgres.create({ durable: true });
  const version = await postgresDatabase(postgres.url).sql('SHOW server_version');
  console.log(
    `${os.availableParallelism()} cores (${os.cpus()[0]?.model}), shared by the server, the database and the load`,
  );
  console.log(`PostgreSQL ${version}; load average at the start ${os.loadavg()[0].toFixed(2)}`);
  console.log(`Medians of ${repeats} runs (lowest to highest); each run of load lasts ${seconds} s`);

  for (const name of chosen) {
    console.log(`\n${name}`);
    const { measure } = await import(`./scenarios/${name}.mjs`);
    const figures = await measure({ postgres, seconds, repeats });
    printFigures(figures);
    if (figures.some(isMissed)) process.exitCode = 1;
  }
  await postgres.stop();
}

await main().catch((error) => {
  console.error(`bench: ${error.message}`);
  process.exit(2);
});
