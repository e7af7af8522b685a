// The operator's page, on two PostgreSQL replicas.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { password, sqlTime } from '../support/accounts.mjs';
import { adminLogin, create, definition, newUser, ok, refused, saveObject } from '../support/api.mjs';
import { startCluster, useCluster } from '../support/cluster.mjs';
import { until } from '../support/concurrency.mjs';
import { newDatabase, postgresDatabase } from '../support/database.mjs';
import { portOf } from '../support/postgres.mjs';
import { freePort } from '../support/processes.mjs';
import { Proxy } from '../support/proxy.mjs';
import { regionOf, signIn, useOpsPage } from './ops-page.mjs';

const openPage = useOpsPage();

/** The rows of a diff, each as its path and its two values. */
async function diffIn(place) {
  const rows = await place.locator('.diff tbody tr').allInnerTexts();
  return rows.map((row) => row.replace(/\s+/g, ' ').trim());
}

describe('two replicas', () => {
  const cluster = useCluster('postgres', { replicas: 2, bus: null });

  test('only a platform admin gets in, for as long as the session lasts', async (t) => {
    const { root, servers, database } = cluster;
    const member = await newUser(root);
    const visitor = await openPage(t, servers[0]);
    await signIn(visitor, { email: member.email, password: 'not-the-password' });
    await visitor.page
      .getByRole('alert')
      .filter({ hasText: /password is wrong/ })
      .waitFor();
    await visitor.picture('ops-sign-in');
    await signIn(visitor, { email: member.email, password });
    await visitor.sees(`It is for platform admins, and ${member.email} is not one.`);
    assert.equal(await regionOf(visitor, 'Replicas').count(), 0);
    await visitor.picture('ops-denied');

    await visitor.click('Sign out');
    await signIn(visitor, adminLogin);
    await regionOf(visitor, 'Replicas').waitFor();
    await ok(root.post('/auth/revoke-other-sessions', {}));
    await visitor.page.getByLabel('Password').waitFor();
    assert.equal(await regionOf(visitor, 'Replicas').count(), 0);
    assert.equal(await database.count(`sys_session WHERE user_id = '${root.id}'`), 1);
    for (const problem of visitor.takeProblems()) assert.match(problem, /^401 /);
  });

  test("it shows the other replica's changes live, compares versions by field, and rolls back", async (t) => {
    const { root, peer, servers, database } = cluster;
    const markup = '<img src=x onerror=alert(1)>';
    const options = (...values) => values.map((value) => ({ value, label: value }));
    const fields = {
      name: { type: 'text', label: 'Name' },
      kind: { type: 'select', options: options('laptop', 'phone') },
    };
    await ok(saveObject(peer, 'asset', fields));

    const admin = await openPage(t, servers[0]);
    const { page, dialog } = admin;
    const [replicas, changes, history] = ['Replicas', 'Changes', 'History'].map((name) => regionOf(admin, name));
    await signIn(admin, adminLogin);
    await changes.getByText('live', { exact: true }).waitFor();
    await changes.getByText('object · v1 · Admin').waitFor();

    const edited = {
      name: { type: 'text', label: markup },
      kind: { type: 'select', options: options('desk', 'phone', 'laptop') },
      serial: { type: 'text' },
    };
    await ok(peer.put('/meta/object/asset?mode=draft', definition('asset', edited)));
    await ok(peer.post('/meta/object/asset/publish', { message: `Track serials ${markup}` }));
    await create(peer, 'asset', { serial: 'X-1' });
    const view = '/meta/view/desk_ticket.default';
    await ok(peer.put(view, { ...(await ok(peer.get(view))).item, label: 'Our tickets' }));
    await changes.getByText('desk_ticket.default').waitFor();
    await changes
      .getByRole('link')
      .filter({ hasText: `Track serials ${markup}` })
      .click();
    await admin.sees('Compared with version 1');
    assert.deepEqual(await diffIn(history), [
      `fields.name.label "Name" "${markup}"`,
      'fields.kind.options[desk] — { "value": "desk", "label": "desk" }',
      'fields.kind.options (order) ["laptop","phone"] ["phone","laptop"]',
      'fields.serial — {"type":"text"}',
    ]);
    assert.equal(await page.locator('main img').count(), 0);
    assert.equal(await history.getByRole('button', { name: /Roll back/ }).count(), 0);

    await until(async () => (await replicas.getByText('current').count()) === 2);
    const listed = await ok(root.get('/cluster'));
    for (const { id } of listed.replicas)
      await admin.row(id).getByText(`${listed.position}`, { exact: true }).waitFor();
    await admin.picture('ops-light');

    await history.getByRole('link', { name: /^v1/ }).click();
    await admin.click('Roll back to this version');
    await dialog.getByText('fields.serial').waitFor();
    await admin.click('Cancel');
    assert.equal((await ok(root.get('/meta/object/asset/history'))).events.length, 3);

    await admin.click('Roll back to this version');
    await dialog.getByLabel('Reason').fill('Too early');
    await dialog.getByText('fields.serial').waitFor();
    await admin.picture('ops-confirm');
    await admin.sends('POST /meta/object/asset/rollback', () => admin.click('Roll back'));
    await admin.sees('asset, version 4');
    await changes.getByText('Too early').waitFor();
    await refused(peer.post('/data/asset', { serial: 'X-2' }), 400, 'INVALID_FIELD');

    // A killed replica stays listed, and falls behind.
    await servers[1].kill();
    const seller = { name: 'seller', label: 'Seller' };
    await ok(root.put('/meta/position/seller', seller));
    await ok(root.put('/meta/position/seller', { ...seller, label: 'Vendor', _lock: 'full' }));
    await until(async () =>
      /current[^]*\d+ behind|\d+ behind[^]*current/.test(await replicas.locator('tbody').innerText()),
    );
    await page.emulateMedia({ colorScheme: 'dark' });
    await admin.picture('ops-dark');
    await database.sql(`UPDATE lockstep_replica SET seen_at = ${sqlTime(-20_000)}
                        WHERE position = (SELECT min(position) FROM lockstep_replica)`);
    await replicas.getByText('silent').waitFor();

    await history.getByLabel('Type').selectOption('position');
    await history.getByLabel('Name').fill('seller');
    await admin.click('Show');
    await admin.sees('seller, version 2');
    await history.getByRole('link', { name: /^v1/ }).click();
    await admin.click('Roll back to this version');
    await admin.click('Roll back');
    await dialog.getByRole('alert').filter({ hasText: /lock/ }).waitFor();
    await admin.picture('ops-refused');
    assert.deepEqual(admin.takeProblems(), ['403 POST /meta/position/seller/rollback']);
    assert.equal(await database.count("sys_metadata_history WHERE name = 'seller'"), 2);
    await admin.click('Cancel');

    await page.setViewportSize({ width: 420, height: 1300 });
    assert.ok(await page.evaluate('document.documentElement.scrollWidth <= innerWidth'));
    await admin.picture('ops-narrow');
  });
});

test('it says when the database is away, goes on without a gap or a repeat, and starts afresh after a restore', async (t) => {
  const database = await newDatabase('postgres');
  const proxy = await Proxy.start(t, database.url);
  const { servers } = await startCluster(t, postgresDatabase(proxy.url));
  const { root } = await startCluster(t, database);
  const save = (name) => ok(root.put(`/meta/position/${name}`, { name, label: name }));
  const admin = await openPage(t, servers[0], '/#position/during');
  const changes = regionOf(admin, 'Changes');
  await signIn(admin, adminLogin);
  await admin.sees("The position 'during' has no history");
  await save('before');
  await changes.getByText('before').waitFor();
  const restore = await database.backUp();

  proxy.switchTo(await freePort());
  await admin.sees('The database cannot be reached. This page is not current');
  await changes.getByText('connecting').waitFor();
  await save('during');
  await admin.picture('ops-outage');

  proxy.switchTo(portOf(database.url));
  await admin.sees('during, version 1');
  await changes.getByText('live', { exact: true }).waitFor();
  await admin.page.getByText('This page is not current').waitFor({ state: 'hidden' });
  assert.deepEqual(await changes.locator('strong').allInnerTexts(), ['during', 'before', 'com.example.helpdesk']);

  await restore();
  await save('after');
  await until(
    async () => (await changes.locator('strong').allInnerTexts()).join() === 'after,before,com.example.helpdesk',
  );
  await admin.sees("The position 'during' has no history");
  for (const problem of admin.takeProblems()) assert.match(problem, /^(503|410) /);
});
