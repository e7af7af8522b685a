// An installation that holds a bit of everything, the questions that show it, and the writes that go on from it.
import assert from 'node:assert/strict';

import { saveEveryType } from '../clients/every-type.mjs';
import { client } from '../conformance/client.mjs';
import { crud, policy, share } from './access.mjs';
import { newKey, password } from './accounts.mjs';
import { adminLogin, create, definition, grant, idOf, newUser, ok, saveObject, signIn } from './api.mjs';
import { formula, pure, saveHook } from './logic.mjs';
import { awaitJob, lookup, startJob, summary } from './records.mjs';

const awkwardText = 'Åsa said: "it\'s {a,b}" \\N \\ NULL\n\t😀';

async function addOrders(root) {
  const fields = {
    title: { type: 'text', unique: true },
    code: { type: 'autonumber', autonumberFormat: 'ORD-{0000}' },
    note: { type: 'text', trackHistory: true },
    pin: 'secret',
    retired: 'number',
  };
  const save = (all) => ok(saveObject(root, 'kept_order', all, { sharingModel: 'private' }));
  await save(fields);
  await ok(saveObject(root, 'kept_line', { order: lookup('kept_order'), amount: 'currency' }));
  Object.assign(fields, { total: summary('kept_line', 'sum', 'amount'), loud: formula('record.title + "!"') });
  await save(fields);
  await ok(saveHook(root, 'kept_stamp', 'kept_order', 'beforeInsert', pure("ctx.input.note ??= 'stamped';")));
  await create(root, 'kept_order', { id: 'first', title: 'First', note: awkwardText, pin: 'open sesame', retired: 7 });
  await create(root, 'kept_order', { id: 'second', title: 'Second' });
  await create(root, 'kept_order', { id: 'third', title: 'Third', note: '' });
  await ok(root.patch('/data/kept_order/second', { note: 'changed' }));
  for (const amount of [0.1, 0.2, -1200]) await create(root, 'kept_line', { order: 'first', amount });
  await create(root, 'sys_comment', { thread_id: 'kept_order:first', body: awkwardText });

  // A removed field and a deleted object keep their values.
  delete fields.retired;
  await save(fields);
  await ok(saveObject(root, 'kept_gone', { name: 'text' }));
  await create(root, 'kept_gone', { id: 'ghost', name: 'Still here' });
  await ok(root.delete('/meta/object/kept_gone'));
  return fields;
}

async function addPackage(root) {
  const manifest = { id: 'com.example.extra', namespace: 'extra', name: 'Extra', version: '1.0.0', type: 'app' };
  await ok(root.post('/packages', { manifest }), 201);
  const draft = (type, body) => ok(root.put(`/meta/${type}/${body.name}?package=${manifest.id}&mode=draft`, body));
  await draft('position', { name: 'extra_clerk', label: 'Clerk' });
  await ok(root.post(`/packages/${manifest.id}/publish-drafts`, { message: 'The first commit' }));
  await draft('object', definition('extra_pending', { name: 'text' }));
  const view = '/meta/view/desk_ticket.default';
  await ok(root.put(view, { ...(await ok(root.get(view))).item, label: 'Our tickets' }));
}

/** They may read the orders that are shared with them, less the third, and no order's note. */
async function addClerk(root) {
  const clerk = await newUser(root);
  const set = (name, rest) => ok(root.put(`/meta/permission/${name}`, { name, label: name, ...rest }));
  await set('kept_orders', {
    objects: { kept_order: crud },
    fields: { 'kept_order.note': { readable: false, editable: false } },
    rowLevelSecurity: [policy('kept_order', 'select', "title != 'Third'")],
  });
  await grant(root, clerk, 'kept_orders');
  await set('kept_lines', { objects: { kept_line: { allowRead: true } } });
  await create(root, 'sys_position_permission_set', {
    position_id: await idOf(root, 'sys_position', 'extra_clerk'),
    permission_set_id: await idOf(root, 'sys_permission_set', 'kept_lines'),
  });
  await create(root, 'sys_user_position', { user_id: clerk.id, position: 'extra_clerk' });
  for (const id of ['first', 'third']) await ok(share(root, 'kept_order', id, clerk));
  await create(clerk, 'sys_user_preference', { user_id: clerk.id, key: 'theme', value: { dark: true } });
  return clerk;
}

/**
 * Fills a new installation of the helpdesk, whose server has a secret key. Gives what `ask` and `goOn` need, as plain
 * JSON. No answer depends on the date.
 */
export async function fill({ root, database }) {
  const { values } = await saveEveryType(root, 'kept_every');
  await create(root, 'kept_every', values);
  const orderFields = await addOrders(root);
  await addPackage(root);
  const clerk = await addClerk(root);
  const { key } = await newKey(clerk);
  await ok(root.put('/../settings/localization', { timezone: 'Europe/Stockholm' }));
  const { jobId } = await ok(startJob(root, 'kept_line', 'order,amount\nsecond,5\nsecond,many\n'), 201);
  await awaitJob(root, jobId);

  // Sessions expire and jobs are pruned.
  await database.sql(`UPDATE sys_session SET expires_at = '2999-01-01T00:00:00.000Z';
    UPDATE lockstep_import_job SET created_at = '2999-01-01T00:00:00.000Z'`);

  const lists = `kept_every kept_order kept_line desk_company sys_comment sys_activity sys_member sys_organization
    sys_user_permission_set sys_user_position sys_position_permission_set`;
  const ofAdmin = [
    ...lists.split(/\s+/).map((object) => `/data/${object}?sort=id`),
    '/data/sys_user?sort=id&select=id,name,email,banned',
    '/data/kept_order/first/shares',
    ...['', '/history', '/audit'].map((part) => `/meta/object/kept_order${part}`),
    '/meta/object/kept_gone/history',
    '/meta/hook/kept_stamp',
    '/meta/permission/kept_orders',
    '/meta/view/desk_ticket.default',
    '/meta/_drafts',
    '/packages/com.example.helpdesk',
    ...['', '/commits'].map((part) => `/packages/com.example.extra${part}`),
    `/data/import/jobs/${jobId}`,
    `/data/import/jobs/${jobId}/results`,
    '/auth/me/localization',
  ];
  const ofClerk = ['/data/kept_order?sort=id', '/data/kept_line?sort=id', '/data/sys_user_preference?sort=id'];
  return {
    logins: { admin: adminLogin, clerk: { email: clerk.email, password } },
    tokens: { admin: root.token, clerk: clerk.token, key },
    questions: [
      ...ofAdmin.map((path) => `admin ${path}`),
      ...ofClerk.map((path) => `clerk ${path}`),
      `key ${ofClerk[0]}`,
    ],
    orderFields,
  };
}

/** The answer to each question, asked with the sessions and the key of old. */
export async function ask(server, { tokens, questions }) {
  const answers = {};
  for (const question of questions) {
    const [who, path] = question.split(' ');
    answers[question] = await ok(client({ authorization: `Bearer ${tokens[who]}` }, server.url).get(path));
  }
  return answers;
}

/** Signs in and writes. Counters, hooks, summaries, indexes, history and triggers must go on where they were. */
export async function goOn({ server, database }, { logins, orderFields }) {
  const [root, clerk] = [await signIn(server, logins.admin), await signIn(server, logins.clerk)];
  const read = async (object, id) => (await ok(root.get(`/data/${object}/${id}`))).record;

  const { code, note } = await create(root, 'kept_order', { title: 'Fourth', pin: 'another' });
  assert.deepEqual([code, note], ['ORD-0004', 'stamped']);
  const keysInUse = 'SELECT count(*), count(DISTINCT substr(pin, 1, 12)) FROM kept_order WHERE pin IS NOT NULL';
  assert.equal(await database.sql(keysInUse), '2|1');
  await ok(root.post('/data/kept_order', { title: 'First' }), 409);
  await ok(root.post('/data/kept_order', { id: 'first', title: 'Fifth' }), 409);
  await create(root, 'kept_line', { order: 'first', amount: 1200 });
  assert.equal((await read('kept_order', 'first')).total, 0.3);

  const events = async () => (await ok(root.get('/meta/object/kept_order/history'))).events.length;
  const before = await events();
  await ok(saveObject(root, 'kept_order', { ...orderFields, retired: 'number' }, { sharingModel: 'private' }));
  assert.deepEqual([await events(), (await read('kept_order', 'first')).retired], [before + 1, 7]);
  await ok(saveObject(root, 'kept_gone', { name: 'text' }));
  assert.equal((await read('kept_gone', 'ghost')).name, 'Still here');
  await ok(root.post('/packages/com.example.extra/publish-drafts', {}));
  await create(root, 'extra_pending', { name: 'Published at last' });

  await ok(clerk.get('/data/kept_line'));
  await database.sql(`DELETE FROM sys_user_position WHERE user_id = '${clerk.id}'`);
  await ok(clerk.get('/data/kept_line'), 403);
}
