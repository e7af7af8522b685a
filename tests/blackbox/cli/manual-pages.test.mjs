// The manual's links lead somewhere, and it leaves out no page and no flag.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { readPage } from '../../support/manual.mjs';
import { inCheckout, run } from '../../support/processes.mjs';
import { binary } from '../../support/server.mjs';

const docs = fs.readdirSync(inCheckout('docs')).flatMap((name) => (name.endsWith('.md') ? [`docs/${name}`] : []));
const pages = ['README.md', 'CONTRIBUTING.md', ...docs];

const proseOf = (page) => readPage(page).replace(/^ *```[^]*?^ *```/gm, '');

/** As GitHub makes them from headings. */
function anchorsOf(page) {
  const headings = [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, text]) => text.toLowerCase());
  return headings.map((text) => text.replace(/[^\p{L}\p{N}_ -]/gu, '').replaceAll(' ', '-'));
}

function relativeLinksOf(page) {
  const links = proseOf(page).matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g);
  return [...links].map(([, file, anchor]) => ({
    page,
    file: file ? path.join(path.dirname(page), file) : page,
    anchor,
  }));
}

test('each relative link leads to a file, and to a heading in it', () => {
  const links = pages.flatMap(relativeLinksOf);
  assert.ok(links.some(({ anchor }) => anchor));
  const isBroken = ({ file, anchor }) =>
    !fs.existsSync(inCheckout(file)) || (anchor && !anchorsOf(file).includes(anchor));
  assert.deepEqual(links.filter(isBroken), []);
});

test('the README leads to each page', () => {
  const linked = relativeLinksOf('README.md').map(({ file }) => file);
  assert.deepEqual(
    docs.filter((page) => !linked.includes(page)),
    [],
  );
});

test('each flag of serve is described', async () => {
  const flags = (await run(binary, ['serve', '--help'])).match(/(?<=^ {2})--[a-z-]+/gm);
  assert.ok(flags.includes('--port'));
  const described = docs.flatMap((page) => proseOf(page).match(/(?<=`)--[a-z-]+/g) ?? []);
  assert.deepEqual(
    flags.filter((flag) => !described.includes(flag)),
    [],
  );
});
