// The manual's pages, as text to check and as commands to run.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';

import { Child, inCheckout, scratchDirectory } from './processes.mjs';
import { atEnd } from './scope.mjs';
import { binary, plainEnvironment } from './server.mjs';

export const readPage = (page) => fs.readFileSync(inCheckout(page), 'utf8');

/** Each `sh` block, with the `text` block that follows it at once, if any. */
export function shellBlocks(markdown) {
  const blocks = markdown.matchAll(/^```sh\n([^]*?)^```\n(?:```text\n([^]*?)^```\n)?/gm);
  return [...blocks].map(([, commands, output = '']) => ({ commands, output }));
}

/** Runs blocks in one bash, in an empty folder and with `lockstep` on the PATH. Each must print what the page shows. */
export async function assertPrints(scope, blocks, variables = {}) {
  assert.ok(blocks.length > 0);
  const programs = scratchDirectory();
  fs.symlinkSync(binary, path.join(programs, 'lockstep'));
  const env = { ...plainEnvironment, PATH: `${programs}:${process.env.PATH}`, no_proxy: '*', ...variables };
  const script = blocks.map(({ commands }) => `${commands}printf '\\0'\n`).join('');
  const shell = new Child('bash', ['-e', '-c', `trap 'jobs -p | xargs -r kill' EXIT\n${script}`], {
    cwd: scratchDirectory(),
    env,
  });
  atEnd(scope, () => shell.stop());
  const status = await shell.ended;

  const printed = shell.stdout.split('\0');
  for (const [index, { commands, output }] of blocks.entries()) {
    assert.equal(printed[index], output, `${commands}printed:\n${printed[index]}${shell.stderr}`);
  }
  assert.equal(status, 0, shell.stderr);
}
