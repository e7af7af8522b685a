// Daily work in the helpdesk app.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { ok, query } from '../support/api.mjs';
import { startCluster } from '../support/cluster.mjs';
import { editedHelpdesk, startServer } from '../support/server.mjs';
import { useBrowser } from './console.mjs';
import { startRoundRobin } from './round-robin.mjs';

const newWindow = useBrowser();

test('a ticket from start to end, on two replicas that take turns', async (t) => {
  const { servers, root, database } = await startCluster(t, 'postgres', { replicas: 2 });
  const balancer = await startRoundRobin(t, servers);
  const user = await newWindow(t, balancer.url);
  const { page } = user;
  const printers = () => query(root, 'desk_ticket', { where: { subject: { $contains: 'Printer' } } });
  // The form loads its record after it shows, over anything that was typed.
  async function edit(values) {
    await user.click('Edit');
    await user.dialog.getByText('Tiny Widgets').first().waitFor();
    await user.fill(values);
    await user.sends('PATCH /data/desk_ticket', () => user.click('Update'), Object.values(values)[0]);
  }

  await page.goto(balancer.url);
  await user.signIn();
  await user.click('Helpdesk');
  await user.click('Tickets', 'link');
  await user.row('Export stops at 50%').getByText('Northwind Mills').waitFor();
  await user.picture('list');

  await user.click('Filter');
  await user.click('Add filter');
  await user.dialog.getByRole('combobox').first().click();
  await user.click('Subject', 'option');
  await user.dialog.getByRole('textbox').fill('Invoice shows the wrong VAT');
  await user.row('Export stops at 50%').waitFor({ state: 'detached' });
  await user.row('Invoice shows the wrong VAT').waitFor();
  await user.click('Clear all');
  await page.keyboard.press('Escape');

  await user.click('New');
  await user.fill({ Subject: 'Printer is <b>jammed</b>' });
  await user.pick('Company', 'Tiny Widgets');
  await user.click('Create');
  await page.getByRole('heading', { name: 'Printer is <b>jammed</b>' }).waitFor();

  await edit({ Subject: 'Printer is on fire' });
  await page.getByRole('heading', { name: 'Printer is on fire' }).waitFor();
  assert.deepEqual(
    (await printers()).map(({ subject, number }) => [subject, number]),
    [['Printer is on fire', 'T-00004']],
  );

  await page.getByPlaceholder('Leave a comment').fill('The fire brigade is on its way.');
  await user.sends('POST /data/sys_comment', () => user.click('Submit (Ctrl+Enter)'));

  // A third process installs a version of the app with one more field. No message tells the other two.
  const artifact = editedHelpdesk(({ objects, views }) => {
    const room = { type: 'text', label: 'Room number' };
    objects.find(({ name }) => name === 'desk_ticket').fields.room = room;
    views.find(({ form }) => form).form.sections[0].fields.push('room');
  });
  await (await startServer(t, { database: database.url, bus: 'none', artifact })).stop();
  await page.reload();
  await user.sees('The fire brigade is on its way.');
  await edit({ 'Room number': '101' });
  assert.equal((await printers())[0].room, '101');
  await user.dialog.waitFor({ state: 'detached' });
  await user.picture('record');

  await user.click('More actions');
  page.once('dialog', (question) => question.accept());
  await user.sends('DELETE /data/desk_ticket', () => user.click('Delete', 'menuitem'));
  assert.deepEqual(await printers(), []);

  await page.keyboard.press('Escape');
  await user.click('Overview', 'link');
  await user.row('Total').getByText('124,800.50').waitFor();
  await page
    .locator('main')
    .filter({ hasText: /Unsolved\s*3\s*Unsolved\s*Urgent\s*1/ })
    .first()
    .waitFor();
  await user.picture('dashboard');
  assert.ok(balancer.served.every((count) => count > 20));
});

test('views and favourites are kept on the server, and Ctrl+K finds a record', async (t) => {
  const { servers, root } = await startCluster(t, 'sqlite');
  const admin = await newWindow(t, servers[0].url);
  const { page } = admin;
  const firstRowHas = (text) => page.locator('tbody tr').first().filter({ hasText: text }).waitFor();
  const sortBy = (column) => admin.sends('PUT /meta/view/', () => admin.click(column, 'columnheader'));

  await admin.open('apps/desk_app/desk_ticket');
  await admin.signIn();
  await sortBy('Priority');
  await admin.sends('POST /data/sys_user_preference', () => admin.click('Add to favorites'), 'ui.favorites');
  // The app has no view of companies. The console saves one all the same, and never reads it back.
  await admin.click('Companies', 'link');
  await sortBy('Annual value');
  const { item } = await ok(root.get('/meta/view/desk_ticket.default'));
  assert.equal(item.sort[0].field, 'priority');

  await page.evaluate('localStorage.clear()');
  await page.reload();
  await admin.sees('Tiny Widgets');
  await Promise.all([page.waitForRequest(/\/data\/desk_ticket\?.*sort=priority/), admin.click('Tickets', 'link')]);
  await firstRowHas('How do I add a user?');
  await page.getByRole('button', { name: 'Remove from favorites' }).waitFor();

  await page.keyboard.press('Control+k');
  await admin.dialog.getByRole('combobox').fill('northwind');
  await page.getByRole('option', { name: 'Northwind Mills' }).click();
  await page.getByRole('heading', { name: 'Northwind Mills' }).waitFor();
});
