// Flows, jobs and tasks, on any number of servers.
import fs from 'node:fs';
import path from 'node:path';

import { definition } from '../conformance/flows.mjs';
import { ok, query } from './api.mjs';
import { artifactWith } from './artifacts.mjs';

export {
  assign,
  cel,
  chain,
  create as createNode,
  definition as flowDefinition,
  edge,
  eventually,
  inputs,
  line,
  node,
  on,
  outputs,
  plus,
  resume,
  run as runFlow,
  settles,
  trigger,
  update as updateNode,
  wait,
} from '../conformance/flows.mjs';

/** Saves a flow, under a new name unless `rest` has one, and gives the name. */
export async function newFlow(root, rest) {
  return (await ok(root.post('/automation', definition(rest)))).data.name;
}

/** The newest first. */
export const runsOf = async (root, flow) => (await ok(root.get(`/automation/${flow}/runs?limit=100`))).data.runs;

export const statusesOf = async (root, flow) => (await runsOf(root, flow)).map(({ status }) => status);

export const tasksOf = async (root, filter = '') => (await ok(root.get(`/tasks?${filter}`))).data.tasks;

/** A field's values in all records, sorted. */
export const columnOf = async (root, object, field) =>
  (await query(root, object, { limit: 1000 })).map((record) => record[field]).sort();

/** The path of an artifact with these keys, and with a runtime module of these functions' sources beside it. */
export function artifactWithCode(keys, functions, imports = '') {
  const names = Object.fromEntries(Object.keys(functions).map((name) => [name, name]));
  const file = artifactWith({ ...keys, functions: names, runtimeModule: './runtime.mjs' });
  const entries = Object.entries(functions).map(([name, source]) => `${name}: ${source}`);
  fs.writeFileSync(path.join(path.dirname(file), 'runtime.mjs'), `${imports}\nexport const functions = {${entries}};`);
  return file;
}
