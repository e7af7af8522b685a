// Keys, cookies, members and invitations.
import { createHash } from 'node:crypto';

import { client } from '../conformance/client.mjs';
import { newUser, ok, unique } from './api.mjs';

/** That of every `newUser`. */
export const password = 'correct-horse-2';

export const newEmail = () => `${unique('user')}@example.com`;
export const sha256 = (text) => createHash('sha256').update(text).digest('hex');

/** The time so many milliseconds from now, as an SQL literal. */
export const sqlTime = (ms) => `'${new Date(Date.now() + ms).toISOString()}'`;

/** 200 for anyone who is signed in. */
export const reach = async (caller, headers) => (await caller.get('/data/sys_user_preference', headers)).status;
export const reachAll = (...callers) => Promise.all(callers.map((caller) => reach(caller)));

export const trySignIn = (server, email, guess = password, headers = {}) =>
  server.anonymous.post('/auth/sign-in/email', { email, password: guess }, headers);

export const trySignUp = (server, email, headers = {}) =>
  server.anonymous.post('/auth/sign-up/email', { email, password, name: 'Guest' }, headers);

export const bearer = (server, token) => client({ authorization: `Bearer ${token}` }, server.url);

/** A client that sends the cookies which a response has set. */
export function browser(server, response) {
  const cookies = response.headers.getSetCookie().map((line) => line.split(';')[0]);
  return client({ cookie: cookies.join('; ') }, server.url);
}

/** A client with a new API key of this user, on that server. It also has `id` and `key`. */
export async function newKey(user, server = user.server, body = {}) {
  const { id, key } = (await ok(user.post('/keys', body), 201)).data;
  return { ...client({ 'x-api-key': key }, server.url), id, key };
}

export const asAdmin = (caller, route, body) => caller.post(`/auth/admin/${route}`, body);
export const inOrganization = (caller, route, body) => caller.post(`/auth/organization/${route}`, body);
export const membership = (user) => ok(user.get('/auth/organization/get-active-member'));

export const setRole = async (caller, user, role) =>
  inOrganization(caller, 'update-member-role', { memberId: (await membership(user)).id, role });

export const removeMember = (caller, user) => inOrganization(caller, 'remove-member', { memberIdOrEmail: user.email });

export async function newMember(root, role) {
  const user = await newUser(root);
  await ok(setRole(root, user, role));
  return user;
}

/** No route gives the grant without an organization, so this takes SQL. */
export async function newPlatformAdmin({ root, database }) {
  const user = await newUser(root);
  await database.sql(`INSERT INTO sys_user_permission_set (id, user_id, permission_set_id)
    SELECT '${unique('grant')}', '${user.id}', id FROM sys_permission_set WHERE name = 'admin_full_access'`);
  return user;
}

/** The round trips that an admin's read takes. */
export async function roundsOfRead(caller) {
  const response = await caller.get('/data/desk_company', { 'x-os-debug-timing': '1' });
  await ok(response);
  return Number(response.headers.get('server-timing').match(/rounds;desc="(\d+)"/)[1]);
}
