// Usage: node scripts/tidy.mjs FILE.cpp...
//
// Runs clang-tidy with the flags in build/compile_commands.json, two runs at a time. Files are checked in groups, and
// one that is blamed there is checked again by itself. A clean result is remembered in the user's cache directory,
// under a hash of all that could change it, so every checkout shares it.
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

import { groupsOf, join } from './tidy-groups.mjs';

const root = path.dirname(path.dirname(fileURLToPath(import.meta.url)));
const build = path.join(root, 'build');
const cache = path.join(process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache'), 'lockstep', 'clang-tidy');
// The flags are GCC's. What Clang would warn about under them is not ours to judge here.
const tidyFlags = ['--quiet', '--extra-arg=-Wno-error', '--extra-arg=-Wno-unknown-warning-option'];

const output = async (program, args, cwd) =>
  (await promisify(execFile)(program, args, { cwd, maxBuffer: 1 << 28 })).stdout;
const sha256 = (data) => createHash('sha256').update(data).digest('hex');

/** A unit of the unity build stands for each source that it includes. */
function entriesOf(entry) {
  if (!entry.file.includes('/Unity/')) return [entry];
  const sources = [...fs.readFileSync(entry.file, 'utf8').matchAll(/^#include "(.*)"/gm)];
  const flags = entry.command.replace(/ -o \S+ -c \S+$/, '');
  return sources.map(([, file]) => ({ ...entry, file, command: `${flags} -o unused.o -c ${file}` }));
}

const entries = JSON.parse(fs.readFileSync(path.join(build, 'compile_commands.json'), 'utf8')).flatMap(entriesOf);
const scratch = path.join(build, 'tidy');
const version = (await output('clang-tidy', ['--version'])).match(/.*version.*/)[0];

const digests = new Map();
function digestOf(file) {
  if (!digests.has(file)) digests.set(file, sha256(fs.readFileSync(file)));
  return digests.get(file);
}

/** The source and every header that it includes, the system's too. */
async function inputsOf({ command, directory }) {
  const rule = await output('sh', ['-c', `${command.replace(/ -o \S+/, '')} -M`], directory);
  const [, ...files] = rule
    .replaceAll('\\\n', ' ')
    .trim()
    .split(/(?<!\\)\s+/);
  return files.map((file) => path.resolve(directory, file.replaceAll('\\ ', ' ')));
}

const configs = new Map();
async function configOf(file) {
  const folder = path.dirname(file);
  if (!configs.has(folder)) configs.set(folder, output('clang-tidy', ['-p', scratch, '--dump-config', file]));
  return (await configs.get(folder)).replace(/^User:.*$/gm, '');
}

async function describe(file) {
  const entry = entries.find((candidate) => candidate.file === path.resolve(file));
  if (!entry) throw new Error(`No target builds ${file}, so its flags are unknown.`);
  const config = await configOf(entry.file);
  const inputs = (await inputsOf(entry)).map((input) => `${input} ${digestOf(input)}`);
  const key = sha256([version, config, ...tidyFlags, entry.command, ...inputs].join('\n').replaceAll(`${root}/`, ''));
  return { file, config, flags: entry.command.replace(/^\S+| -o \S+ -c \S+$/g, ''), mark: path.join(cache, key) };
}

/** What clang-tidy found, or nothing. */
const findings = (run) =>
  run.then(
    () => '',
    (error) => error.stdout || error.message,
  );

const counts = { clean: 0, cached: 0, failed: 0 };

function conclude(sources, found) {
  for (const { mark } of found ? [] : sources) fs.writeFileSync(mark, '');
  counts[found ? 'failed' : 'clean'] += sources.length;
  console.log(`${found ? 'FAILED' : 'clean'}: ${sources.map(({ file }) => file).join(' ')}${found && '\n'}${found}`);
}

/** A scratch folder in which clang-tidy finds the settings that it would find in the checkout's. */
function mirrorOf(folder) {
  const mirror = path.join(scratch, folder);
  fs.mkdirSync(mirror, { recursive: true });
  const settings = path.join(root, folder, '.clang-tidy');
  if (fs.existsSync(settings)) fs.copyFileSync(settings, path.join(mirror, '.clang-tidy'));
  if (folder !== '.') mirrorOf(path.dirname(folder));
  return mirror;
}

/** Gives the groups that are left to check. */
async function check(members) {
  const [{ file, flags, mark }] = members;
  if (members.length === 1) {
    conclude(members, await findings(output('clang-tidy', ['-p', scratch, ...tidyFlags, file])));
    return [];
  }
  const unit = path.join(mirrorOf(path.dirname(path.relative(root, file))), `${path.basename(mark)}.cpp`);
  const { text, ownerOf } = join(members);
  fs.writeFileSync(unit, text);
  const args = [...tidyFlags, unit];
  const found = await findings(output('sh', ['-c', `clang-tidy "$@" -- ${flags}`, 'sh', ...args], build));
  const places = [...found.matchAll(/^(\S+):(\d+):\d+: error: /gm)];
  const blamed = new Set(places.filter(([, where]) => where === unit).map(([, , line]) => ownerOf(Number(line))));
  const rest = members.filter((member) => !blamed.has(member));
  const alone = [...blamed].map((member) => [member]);

  // Code that does not compile together has not been checked.
  if (found.includes('[clang-diagnostic-error]') || (found && places.length === 0)) {
    return blamed.size > 0 ? [...alone, ...groupsOf(rest)] : members.map((member) => [member]);
  }
  const isHeaderBlamed = places.some(([, where]) => where !== unit);
  if (rest.length > 0) conclude(rest, isHeaderBlamed ? found : '');
  return alone;
}

/** Runs `work` on each item of a queue that may grow meanwhile, two at a time. */
async function drain(queue, work) {
  const running = new Set();
  while (queue.length > 0 || running.size > 0) {
    while (queue.length > 0 && running.size < 2) {
      const task = work(queue.shift()).finally(() => running.delete(task));
      running.add(task);
    }
    await Promise.race(running);
  }
}

fs.rmSync(scratch, { recursive: true, force: true });
for (const folder of [cache, scratch]) fs.mkdirSync(folder, { recursive: true });
fs.writeFileSync(path.join(scratch, 'compile_commands.json'), JSON.stringify(entries));

const unchecked = [];
await drain(process.argv.slice(2), async (file) => {
  const source = await describe(file);
  if (fs.existsSync(source.mark)) counts.cached++;
  else unchecked.push(source);
});
const groups = groupsOf(unchecked.sort((a, b) => a.file.localeCompare(b.file)));
await drain(groups, async (members) => groups.push(...(await check(members))));
console.log(`clang-tidy: ${counts.clean} clean, ${counts.cached} unchanged since found clean, ${counts.failed} failed`);
process.exitCode = counts.failed > 0 ? 1 : 0;
