// Small artifacts, and what `lockstep check` and `lockstep serve` make of them.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';

import { Child, scratchDirectory } from './processes.mjs';
import { binary, launch, plainEnvironment, readyLine } from './server.mjs';

export const manifest = { id: 'com.example.shop', namespace: 'shop', version: '1.0.0', type: 'app', name: 'Shop' };

export function fileWith(content, name = 'objectstack.json') {
  const file = path.join(scratchDirectory(), name);
  fs.writeFileSync(file, content);
  return file;
}

/** The path of an artifact with these keys. `manifest` is laid over the usual one. */
export const artifactWith = (keys) =>
  fileWith(JSON.stringify({ ...keys, manifest: { ...manifest, ...keys.manifest } }));

/** A flow that starts with a node of this configuration. */
export const flow = (name, type, config = {}, ...nodes) => ({
  name,
  label: name,
  type,
  nodes: [{ id: 'start', type: 'start', label: 'Start', config }, ...nodes],
  edges: [],
});

export async function check(...args) {
  const child = new Child(binary, ['check', ...args], { env: plainEnvironment });
  return { status: await child.ended, stdout: child.stdout, stderr: child.stderr };
}

/** Boots a server and stops it again. Gives `{ started, stderr }`. */
export async function boot(options) {
  const child = launch(options);
  const started = await child.printed(readyLine).then(
    () => true,
    () => false,
  );
  assert.equal(await child.stop(), started ? 0 : 1, child.stderr);
  return { started, stderr: child.stderr };
}

/** Installs an artifact through a replica that then stops, and gives what that logged. */
export async function install(database, artifact, options) {
  const { started, stderr } = await boot({ database: database.url, artifact, bus: 'none', ...options });
  assert.ok(started, stderr);
  return stderr;
}

/** Asserts that the install is refused for this reason. */
export async function refusesToInstall(database, artifact, reason, options) {
  const { started, stderr } = await boot({ database: database.url, artifact, ...options });
  assert.equal(started, false);
  assert.match(stderr, reason);
}
