// The conformance client's helpers, for any number of servers: those are tied to one address.
import assert from 'node:assert/strict';

import { adminLogin, client, ok, unique } from '../conformance/client.mjs';

export { adminLogin, ok, unique };

function session(server, user) {
  const api = client({ authorization: `Bearer ${user.token}` }, server.url);
  return { ...api, ...user, server, on: (other) => session(other, user) };
}

/** A client that also has `token`, `id` and `email`. Its `on(server)` is the same session on another replica. */
export async function signIn(server, login = adminLogin) {
  const { token, user } = await ok(server.anonymous.post('/auth/sign-in/email', login));
  return session(server, { token, id: user.id, email: login.email });
}

/** A signed-in user who holds no grants. */
export async function newUser(root) {
  const login = { email: `${unique('user')}@example.com`, password: 'correct-horse-2' };
  await ok(root.post('/auth/admin/create-user', { ...login, name: 'Test User', mustChangePassword: false }));
  return signIn(root.server, login);
}

/** The body that saves an object. A field may be given as just its type. */
export function definition(name, fields, rest = {}) {
  const spelled = Object.entries(fields).map(([key, field]) => [key, field.type ? field : { type: field }]);
  return { name, label: name, sharingModel: 'public_read_write', fields: Object.fromEntries(spelled), ...rest };
}

/** Sends the save of an object, forced, and gives the response. */
export const saveObject = (root, name, fields, rest) =>
  root.put(`/meta/object/${name}?force=true`, definition(name, fields, rest));

/** Saves an object under a new name, and gives the name. */
export async function newObject(root, fields, rest) {
  const name = unique('t');
  await ok(saveObject(root, name, fields, rest));
  return name;
}

export const create = async (caller, object, values) => (await ok(caller.post(`/data/${object}`, values), 201)).record;

export const query = async (caller, object, body = {}) =>
  (await ok(caller.post(`/data/${object}/query`, body))).records;

export const idOf = async (root, object, name) => (await query(root, object, { where: { name } }))[0].id;

/** Saves a permission set under a new name, and gives the name. */
export async function newSet(root, objects, rest = {}) {
  const name = unique('set');
  await ok(root.put(`/meta/permission/${name}`, { name, label: name, objects, ...rest }));
  return name;
}

/** Grants a permission set by name, and gives the grant's id. */
export async function grant(root, user, set, rest = {}) {
  const values = { user_id: user.id, permission_set_id: await idOf(root, 'sys_permission_set', set), ...rest };
  return (await create(root, 'sys_user_permission_set', values)).id;
}

/** Asserts a refusal's status and code, in any of the error shapes, and gives the response. */
export async function refused(call, status, code) {
  const response = await call;
  const body = await ok(response, status);
  assert.equal(body.code ?? body.error.code, code);
  return response;
}

/** How many responses had each status: `{ 200: 1, 409: 7 }`. */
export function tally(responses) {
  const counts = {};
  for (const { status } of responses) counts[status] = (counts[status] ?? 0) + 1;
  return counts;
}
