// Usage: node scripts/tidy.mjs FILE.cpp...
//
// Runs clang-tidy with the flags in build/compile_commands.json, two files at a time. A clean result is remembered
// in the user's cache directory, under a hash of all that could change it, so every checkout shares it.
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const root = path.dirname(path.dirname(fileURLToPath(import.meta.url)));
const build = path.join(root, 'build');
const cache = path.join(process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache'), 'lockstep', 'clang-tidy');
// The flags are GCC's. What Clang would warn about under them is not ours to judge here.
const tidyFlags = ['-p', build, '--quiet', '--extra-arg=-Wno-error', '--extra-arg=-Wno-unknown-warning-option'];

const output = async (program, args, cwd) =>
  (await promisify(execFile)(program, args, { cwd, maxBuffer: 1 << 28 })).stdout;
const sha256 = (data) => createHash('sha256').update(data).digest('hex');

const entries = JSON.parse(fs.readFileSync(path.join(build, 'compile_commands.json'), 'utf8'));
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

async function keyOf(entry) {
  const config = await output('clang-tidy', ['-p', build, '--dump-config', entry.file]);
  const inputs = (await inputsOf(entry)).map((file) => `${file} ${digestOf(file)}`);
  const parts = [version, config.replace(/^User:.*/m, ''), ...tidyFlags, entry.command, ...inputs];
  return sha256(parts.join('\n').replaceAll(`${root}/`, ''));
}

/** Gives 'cached', 'clean' or 'failed'. */
async function check(file) {
  try {
    const entry = entries.find((candidate) => candidate.file === path.resolve(file));
    if (!entry) throw new Error('No target builds it, so its flags are unknown.');
    const mark = path.join(cache, await keyOf(entry));
    if (fs.existsSync(mark)) return 'cached';
    await output('clang-tidy', [...tidyFlags, entry.file]);
    fs.writeFileSync(mark, '');
    console.log(`clean: ${file}`);
    return 'clean';
  } catch (error) {
    console.log(`FAILED: ${file}\n${error.stdout || error.message}`);
    return 'failed';
  }
}

fs.mkdirSync(cache, { recursive: true });
const queue = process.argv.slice(2);
const counts = { clean: 0, cached: 0, failed: 0 };
async function work() {
  while (queue.length > 0) counts[await check(queue.shift())]++;
}
await Promise.all([work(), work()]);
console.log(`clang-tidy: ${counts.clean} clean, ${counts.cached} unchanged since found clean, ${counts.failed} failed`);
process.exitCode = counts.failed > 0 ? 1 : 0;
