// What scripts/test does once all is built. Arguments: the build directory, then parts and test files' full paths.
import path from 'node:path';

import { atOnce } from './concurrency.mjs';
import { runConformance } from './conformance.mjs';
import { Postgres } from './postgres.mjs';
import { Child, inCheckout } from './processes.mjs';
import { Results } from './results.mjs';
import { runTestFile, testFilesIn } from './test-file.mjs';

const [buildDirectory, ...chosen] = process.argv.slice(2);
const results = new Results();

const chosenFiles = (part) =>
  testFilesIn(`tests/${part}`).filter((file) => chosen.includes(part) || chosen.includes(file));

/** An outcome for each of ctest's tests. */
async function runUnitTests() {
  const flags = ['--output-on-failure', '--no-tests=error', '--parallel', 2];
  const ctest = new Child('ctest', ['--test-dir', buildDirectory, ...flags]);
  const status = await ctest.ended;
  const lines = [...ctest.stdout.matchAll(/^ *\d+\/\d+ Test +#\d+: (\S+) \.*(.*)/gm)];
  const outcomes = lines.map(([, title, verdict]) => ({ title, failure: /^ *Passed/.test(verdict) ? null : verdict }));
  if (status === 0) return outcomes;
  console.log(ctest.stdout + ctest.stderr);
  return outcomes.some(({ failure }) => failure) ? outcomes : [{ title: 'ctest', failure: `It ended with ${status}.` }];
}

/** Several files can run at once where much of their time goes in waiting for a server's timeouts. */
function runBlackBox(files, width) {
  return atOnce(width, async () => {
    while (files.length > 0) {
      const file = files.shift();
      const title = path.relative(inCheckout('tests'), file).replace(/\.test\.mjs$/, '');
      await results.record(title, () => runTestFile(file));
    }
  });
}

const postgres = await Postgres.create();
process.env.LOCKSTEP_TEST_POSTGRES = postgres.url;

if (chosen.includes('unit')) await results.record('unit test programs', runUnitTests);
if (chosenFiles('conformance').length > 0) await runConformance(chosenFiles('conformance'), results);
await runBlackBox([...chosenFiles('blackbox'), ...chosenFiles('clients')], 3);
await runBlackBox([...chosenFiles('browser'), ...chosenFiles('robustness')], 1);

await postgres.stop();
process.exitCode = results.conclude();
