// The set-up link, Setup and Studio.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { trySignIn } from '../support/accounts.mjs';
import { adminLogin, create, ok, refused, signIn } from '../support/api.mjs';
import { startCluster } from '../support/cluster.mjs';
import { newDatabase } from '../support/database.mjs';
import { startServer } from '../support/server.mjs';
import { useBrowser } from './console.mjs';

const newWindow = useBrowser();

test('the set-up link leads into the console, where Setup manages a user and their access', async (t) => {
  const env = { LOCKSTEP_ADMIN_EMAIL: null, LOCKSTEP_ADMIN_PASSWORD: null };
  const server = await startServer(t, { database: (await newDatabase('postgres')).url, env });
  const admin = await newWindow(t, server.url);
  const { page } = admin;
  const submit = async (request, button = 'Confirm') => {
    await admin.sends(request, () => admin.click(button));
    await page.getByRole('button', { name: button, exact: true }).waitFor({ state: 'detached' });
  };

  await page.goto((await server.child.printed(/http:\S+\/_setup\S+(?=\s)/))[0]);
  await page.getByLabel('Name').fill('Grace');
  await page.getByLabel('E-mail').fill(adminLogin.email);
  await page.getByLabel('Password').fill(adminLogin.password);
  await admin.click('Create the admin');
  await admin.click('Setup');

  const login = { email: 'ada@example.com', password: 'first-password' };
  await admin.click('Add User');
  await admin.fill({ Name: 'Ada', Email: login.email, Password: login.password });
  await admin.dialog.getByRole('checkbox').uncheck();
  await submit('POST /auth/admin/create-user');
  const ada = await signIn(server, login);
  const reach = async (object) => (await ada.get(`/data/${object}`)).status;
  assert.equal(await reach('desk_ticket'), 403);

  await admin.onRow('Ada', 'Grant Permission Set');
  await admin.pick('Permission Set', 'Auditor');
  await submit('POST /data/sys_user_permission_set');
  assert.equal(await reach('desk_ticket'), 200);
  await admin.picture('setup');
  await admin.click('Grants', 'link');
  await admin.onRow('desk_auditor_access', 'Delete');
  await submit('DELETE /data/sys_user_permission_set', 'Continue');
  assert.equal(await reach('desk_ticket'), 403);

  await admin.click('Permission Sets', 'link');
  await admin.row('viewer_readonly').waitFor();
  await admin.click('New');
  await admin.fill({ Name: 'sales_access', Label: 'Sales access' });
  await submit('POST /data/sys_permission_set', 'Create');
  await page
    .getByRole('link', { name: /Design in Studio/ })
    .and(page.locator('[href*=sales_access]'))
    .first()
    .click();
  await admin.click('desk_company Read', 'checkbox');
  await admin.sends('PUT /meta/permission/sales_access', () => admin.click('Save'));

  await admin.click('Positions', 'link');
  await admin.row('everyone').waitFor();
  await admin.click('New');
  await admin.fill({ Name: 'seller', Label: 'Seller' });
  await submit('POST /data/sys_position', 'Create');
  await admin.click('Bind Permission Set');
  await admin.pick('Permission Set', 'Sales access');
  await submit('POST /data/sys_position_permission_set');
  assert.equal(await reach('desk_company'), 403);
  await admin.click('Assign to User');
  await admin.pick('User', 'Ada');
  await submit('POST /data/sys_user_position');
  assert.deepEqual([await reach('desk_company'), await reach('desk_ticket')], [200, 403]);
  await admin.click('Close');

  await admin.click('Users', 'link');
  await admin.onRow('Ada', 'Set Password');
  await admin.fill({ Password: 'second-password' });
  await submit('POST /auth/admin/set-user-password');
  await ok(trySignIn(server, login.email, 'second-password'));
  await admin.onRow('Ada', 'Ban');
  await submit('POST /auth/admin/ban-user');
  await refused(trySignIn(server, login.email, 'second-password'), 403, 'BANNED_USER');
});

test('Studio makes an object, edits it, and publishes it', async (t) => {
  const { servers, root } = await startCluster(t, 'sqlite');
  const author = await newWindow(t, servers[0].url);
  const { page } = author;
  const publish = async () => {
    await author.click('Publish');
    await author.sends('POST /packages/com.example.assets/publish-drafts', () => author.click('Publish all'));
    await author.dialog.waitFor({ state: 'detached' });
  };

  await author.open('studio');
  await author.signIn();
  await author.click('New package (writable base)');
  await author.fill({ 'Display name': 'Assets', 'Package ID': 'com.example.assets' });
  await author.click('Create package');
  await author.click('New object');
  await author.fill({ 'Display name': 'Device' });
  await author.sends('PUT /meta/object/assets_device', () => author.click('Create (save as draft)'));
  await refused(root.get('/data/assets_device'), 404, 'OBJECT_NOT_FOUND');
  await publish();
  await create(root, 'assets_device', { name: 'Laptop' });

  await author.click('Add field');
  const label = page.getByLabel('Label', { exact: true });
  await author.sends('PUT /meta/object/assets_device', () => label.fill('Serial'), '"serial"');
  await refused(root.post('/data/assets_device', { serial: 'X-1' }), 400, 'INVALID_FIELD');
  await publish();
  await create(root, 'assets_device', { name: 'Phone', serial: 'X-1' });
  await author.click('Records');
  await author.row('Phone').getByText('X-1').waitFor();
});
