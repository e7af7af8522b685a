// A client that is generated from the OpenAPI document type-checks, refuses mistakes, and works.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';

import openapiTS, { astToString } from 'openapi-typescript';

import { adminLogin, ok } from '../support/api.mjs';
import { startCluster } from '../support/cluster.mjs';
import { Child, inCheckout, scratchDirectory } from '../support/processes.mjs';
import { saveEveryType } from './every-type.mjs';

// The document does not depend on the store.
test('openapi-typescript, tsc and openapi-fetch', async (t) => {
  const { root } = await startCluster(t, 'sqlite');
  await saveEveryType(root, 'sample');
  const directory = scratchDirectory();
  const file = (name) => path.join(directory, name);
  fs.writeFileSync(file('api.ts'), astToString(await openapiTS(await ok(root.get('/openapi.json')))));
  fs.writeFileSync(file('package.json'), '{"type": "module"}');
  fs.copyFileSync(inCheckout('tests/clients/generated-client.ts'), file('client.ts'));
  fs.symlinkSync(inCheckout('tests/clients/node_modules'), file('node_modules'));

  const flags = ['--strict', '--module', 'nodenext', '--target', 'es2022', '--skipLibCheck'];
  const tsc = new Child(process.execPath, [file('node_modules/typescript/bin/tsc'), ...flags, 'client.ts'], {
    cwd: directory,
  });
  assert.equal(await tsc.ended, 0, tsc.stdout + tsc.stderr);

  const { run } = await import(pathToFileURL(file('client.js')));
  assert.deepEqual(await run(root.server.url, adminLogin.email, adminLogin.password), {
    made: ['Typed', 'red', 5],
    company: 'Typed',
    records: [{ stars: 5 }],
    twice: 8,
    refused: ['stars'],
  });
});
