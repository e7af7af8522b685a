// Runs the conformance cases on both stores side by side, and holds them against the list in not-yet.mjs.
import { randomBytes } from 'node:crypto';
import path from 'node:path';

import { newDatabase, stores } from './database.mjs';
import { notYet } from './not-yet.mjs';
import { withScope } from './scope.mjs';
import { startServer } from './server.mjs';
import { runTestFile, testFilesIn } from './test-file.mjs';

const stem = (file) => path.basename(file, '.test.mjs');
const listedFiles = notYet.flatMap(({ files = [] }) => files);
const listedCases = (file) => notYet.flatMap(({ cases = {} }) => cases[stem(file)] ?? []);
const listError = (title, problem) => ({
  title,
  failure: `It is listed in tests/support/not-yet.mjs, but ${problem}.`,
});

/** Leaves out the listed cases. They must exist and fail, so that the list cannot go out of date. */
function judge(file, outcomes) {
  const listed = listedCases(file);
  const errors = listed.flatMap((name) => {
    const outcome = outcomes.find((candidate) => candidate.name === name);
    if (!outcome) return listError(name, 'no case has that name');
    return outcome.failure ? [] : listError(name, 'it passes now');
  });
  return [...outcomes.filter(({ name }) => !listed.includes(name)), ...errors];
}

function unknownFiles() {
  const known = testFilesIn('tests/conformance').map(stem);
  const named = [...listedFiles, ...notYet.flatMap(({ cases = {} }) => Object.keys(cases))];
  return named.filter((name) => !known.includes(name));
}

async function runOn(store, files, results) {
  await withScope(async (scope) => {
    const server = await startServer(scope, {
      database: (await newDatabase(store)).url,
      env: { LOCKSTEP_SECRET_KEY: randomBytes(32).toString('hex') },
    });
    for (const file of files) {
      const run = async () => judge(file, await runTestFile(file, { BASE_URL: server.url }));
      await results.record(`conformance/${stem(file)} on ${store}`, run);
    }
  }).catch((error) => results.add(`conformance on ${store}`, [{ title: 'the server', failure: error.stack }]));
}

export async function runConformance(files, results) {
  for (const name of unknownFiles()) results.add('conformance', [listError(name, 'there is no such file')]);
  const applying = files.filter((file) => !listedFiles.includes(stem(file)));
  await Promise.all(stores.map((store) => runOn(store, applying, results)));
  const waiting = files.filter((file) => !applying.includes(file)).map(stem);
  const cases = applying.flatMap(listedCases).length;
  console.log(`Waiting for features (tests/support/not-yet.mjs): ${cases} cases and ${waiting.length} whole files`);
}
