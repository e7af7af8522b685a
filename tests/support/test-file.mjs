// Runs one node:test file in a process of its own.
import fs from 'node:fs';
import path from 'node:path';

import { Child, inCheckout, scratchDirectory } from './processes.mjs';

const patienceMs = 10 * 60_000;

/** At any depth, but not those of npm's packages. */
export function testFilesIn(folder) {
  const entries = fs.readdirSync(inCheckout(folder), { withFileTypes: true });
  const files = entries.flatMap((entry) => {
    if (entry.isDirectory()) return entry.name === 'node_modules' ? [] : testFilesIn(`${folder}/${entry.name}`);
    return entry.name.endsWith('.test.mjs') ? [inCheckout(`${folder}/${entry.name}`)] : [];
  });
  return files.sort();
}

/** Gives `{ name, title, failure? }` for each case that ran. A file that crashes, hangs or is empty adds a failure. */
export async function runTestFile(file, env = {}) {
  const report = path.join(scratchDirectory(), 'report');
  fs.writeFileSync(report, '');
  const flags = [
    `--import=${new URL('node18.mjs', import.meta.url)}`,
    `--test-reporter=${new URL('reporter.mjs', import.meta.url)}`,
    `--test-reporter-destination=${report}`,
  ];
  const child = new Child(process.execPath, [...flags, file], { env: { ...process.env, ...env } });
  const timer = setTimeout(() => child.stop(), patienceMs);
  const status = await child.ended;
  clearTimeout(timer);

  const lines = fs.readFileSync(report, 'utf8').split('\n').filter(Boolean);
  const outcomes = lines.map((line) => JSON.parse(line)).filter(({ isSkipped }) => !isSkipped);
  const expectedStatus = outcomes.some(({ failure }) => failure) ? 1 : 0;
  if (status !== expectedStatus || outcomes.length === 0) {
    const failure = `It ended with ${status} after ${outcomes.length} cases.\n${child.stdout}${child.stderr}`;
    outcomes.push({ title: 'the file as a whole', failure });
  }
  return outcomes;
}
