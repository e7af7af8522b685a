// Expressions, rules, hooks and actions.
import { newObject, ok, query, unique } from './api.mjs';

export const cel = (source) => ({ dialect: 'cel', source });

export const formula = (expression) => ({ type: 'formula', expression });

/** A validation rule that refuses when `condition` is true. */
export const rule = (condition, rest) => ({ type: 'script', name: unique('r'), message: 'No.', condition, ...rest });

/** A script's body. By default it may use all of `ctx.api`. */
export function js(source, rest) {
  return { language: 'js', source, capabilities: ['api.read', 'api.write', 'api.transaction', 'log'], ...rest };
}

/** A script's body with no capability. */
export const pure = (source) => js(source, { capabilities: [] });

const bodyOf = (script) => (typeof script === 'string' ? js(script) : script);

/** Sends the save of a hook, and gives the response. `events` is a list in words, and `script` a body or its source. */
export const saveHook = (root, name, object, events, script, rest) =>
  root.put(`/meta/hook/${name}`, { name, object, events: events.split(' '), body: bodyOf(script), ...rest });

/** Saves a hook under a new name, and gives the name. */
export async function newHook(root, ...definition) {
  const name = unique('hook');
  await ok(saveHook(root, name, ...definition));
  return name;
}

export const action = (name, script, rest) => ({ name, label: name, type: 'script', body: bodyOf(script), ...rest });

/** Saves an action under a new name, and gives the path that calls it. */
export async function newAction(root, script, rest = {}) {
  const name = unique('action');
  await ok(root.put(`/meta/action/${name}`, action(name, script, rest)));
  return `/actions/${rest.objectName ?? 'global'}/${name}`;
}

export const namesIn = async (caller, object) => (await query(caller, object)).map(({ name }) => name).sort();

/** An object for scripts to write to. `note(expression)` is a statement that adds an entry; `entries()` reads all. */
export async function newJournal(root) {
  const journal = await newObject(root, { name: 'text' });
  const note = (expression) => `await ctx.api.object('${journal}').insert({ name: String(${expression}) });`;
  return { journal, note, entries: () => namesIn(root, journal) };
}
