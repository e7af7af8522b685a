// Flows in the console: drawn in Studio, run from a button, and heard of through the bell.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { definition, inputs, line, node, on, update } from '../conformance/flows.mjs';
import { password } from '../support/accounts.mjs';
import { create, grant, newUser, ok, query } from '../support/api.mjs';
import { startCluster } from '../support/cluster.mjs';
import { until } from '../support/concurrency.mjs';
import { editedHelpdesk } from '../support/server.mjs';
import { useBrowser } from './console.mjs';
import { startRoundRobin } from './round-robin.mjs';

const newWindow = useBrowser();

test('a flow drawn in Studio fires once it is published, and Setup switches it off', async (t) => {
  const { servers, root } = await startCluster(t, 'sqlite');
  const manifest = { id: 'com.example.rules', name: 'Rules', version: '1.0.0', type: 'app' };
  await ok(root.post('/packages', { manifest }), 201);
  const author = await newWindow(t, servers[0].url);
  const { page } = author;
  const form = page.getByRole('complementary');
  const chooseNode = (id) => page.locator(`[data-node-id=${id}]`).getByRole('button').first().click();
  // Studio saves a draft a moment after a field is left.
  const enter = (field, text) =>
    author.sends('PUT /meta/flow/greet', () => field.fill(text).then(() => field.press('Tab')), text);
  async function setTrigger(label, field, text) {
    await chooseNode('start');
    await author.click('Trigger', 'combobox');
    await author.click(label, 'option');
    await enter(form.getByPlaceholder(field), text);
  }
  async function publish(answer) {
    await author.click('Publish');
    await author.click('Publish all');
    await author.sees(answer);
    await page.keyboard.press('Escape');
    await author.dialog.waitFor({ state: 'detached' });
  }
  const replyTo = async (subject) => {
    const { id } = await create(root, 'desk_ticket', { subject });
    return (await query(root, 'desk_reply', { where: { ticket: id } })).map(({ name }) => name);
  };

  await author.open('studio/com.example.rules/automations');
  await author.signIn();
  await author.click('New');
  await author.fill({ Name: 'Greet' });
  await author.click('Create (save as draft)');
  await setTrigger('Record created', 'crm_lead', 'desk_ticket');

  await author.click('Add connected node');
  await form.getByText('Field values').waitFor();
  await form.getByRole('combobox').last().fill('desk_reply');
  for (const [key, value] of Object.entries({ name: 'Thanks for {record.subject}', ticket: '{record.id}' })) {
    await author.click('Add entry');
    await form.getByPlaceholder('Key').last().fill(key);
    await enter(form.getByPlaceholder('Value').last(), value);
  }

  await author.click('Add node');
  await page.getByRole('option', { name: /^Notify/ }).click();
  const title = form.getByText('Title', { exact: true }).locator('..').getByRole('textbox');
  await enter(title, 'New: {record.subject}');
  await publish("Node 'node_2': A notice needs a recipient.");
  assert.deepEqual(await replyTo('Too early'), []);

  await chooseNode('node_2');
  await author.click('Add item');
  await enter(form.getByPlaceholder('Value').first(), '{$User.Id}');
  await publish('Published all drafts');
  await create(root, 'desk_ticket', { subject: 'Printer' });
  await until(async () => (await query(root, 'sys_inbox_message')).length > 0);
  assert.equal((await query(root, 'sys_inbox_message'))[0].title, 'New: Printer');
  assert.equal((await query(root, 'desk_reply', { where: { name: 'Thanks for Printer' } })).length, 1);

  await author.click('Runs');
  await page.getByRole('button', { name: /^Completed/ }).click();
  await page.getByRole('listitem').getByText('node_2', { exact: true }).waitFor();
  await author.picture('studio-flow');

  // The schedule is read as Studio writes it, and all that the flow lacks then is a user.
  await setTrigger('Schedule (cron)', '0 7 * * *', '0 9 * * 1');
  const { item } = await ok(root.get('/meta/flow/greet?state=draft'));
  await ok(root.put('/automation/weekly', { ...item, name: 'weekly', runAs: 'system' }));
  await until(async () => (await ok(root.get('/tasks?kind=flow_schedule'))).data.total === 1);

  await author.open('apps/setup/component/automation/packaged');
  await author.sends('POST /automation/greet/toggle', () => author.click('Activation for Greet', 'switch'));
  assert.deepEqual(await replyTo('Too late'), []);
});

test("a screen flow runs from a record's button, and the bell shows what a flow sends", async (t) => {
  const options = ['low', 'normal'].map((value) => ({ value, label: `Rather ${value}` }));
  const fields = [
    { name: 'hours', label: 'Hours spent', type: 'number', required: true },
    { name: 'priority', label: 'How urgent', type: 'select', options },
  ];
  const logWork = {
    type: 'screen',
    successMessage: 'Your work is logged.',
    variables: inputs('recordId'),
    ...line([
      node('ask', 'screen', { title: 'Log your work', fields }),
      node('check', 'screen', { title: 'Is {hours} right?', waitForInput: true }),
      update('save', 'desk_ticket', { id: '{recordId}' }, { hours: '{hours}', priority: '{priority}' }),
    ]),
  };
  const notice = {
    recipients: '{record.owner_id}',
    title: 'A reply to {record.subject}',
    message: 'It is <b>waiting</b>.',
    sourceObject: 'desk_ticket',
    sourceId: '{record.id}',
  };
  const tell = on('desk_ticket', 'after-update', [node('tell', 'notify', notice)], {
    condition: "record.status == 'waiting' && previous.status != 'waiting'",
  });
  const artifact = editedHelpdesk((app) => {
    app.flows = [definition(logWork, 'log_work'), definition(tell, 'tell_owner')];
    app.objects.find(({ name }) => name === 'desk_ticket').actions = [
      { name: 'log_work', label: 'Log work', type: 'flow', target: 'log_work', locations: ['record_header'] },
    ];
  });
  const { servers, root } = await startCluster(t, 'postgres', { replicas: 2, artifact });
  const agent = await newUser(root);
  await grant(root, agent, 'desk_agent_access');
  const tickets = [];
  for (const subject of ['Printer', 'Scanner', 'Phone']) {
    tickets.push(await create(agent, 'desk_ticket', { subject, status: 'open' }));
    await ok(root.patch(`/data/desk_ticket/${tickets.at(-1).id}`, { status: 'waiting' }));
  }
  const unread = async () => (await ok(agent.get('/notifications'))).data.unreadCount;
  await until(async () => (await unread()) === 3);

  const user = await newWindow(t, (await startRoundRobin(t, servers)).url);
  const { page, dialog } = user;
  const bell = page.getByRole('button', { name: 'Open inbox' });
  await user.open('apps/desk_app/desk_ticket');
  await user.signIn({ email: agent.email, password });
  await bell.getByText('3').waitFor();
  await bell.click();
  await dialog.getByText('It is <b>waiting</b>.').first().waitFor();
  await user.picture('bell');
  await user.sends('POST /notifications/read', () => dialog.getByText('A reply to Scanner').click());
  await page.getByRole('heading', { name: 'Scanner' }).waitFor();
  assert.equal(await unread(), 2);

  await user.click('Log work');
  await dialog.getByRole('heading', { name: 'Log your work' }).waitFor();
  await dialog.getByLabel('Hours spent').fill('2.5');
  await user.click('How urgent', 'combobox');
  await user.click('Rather low', 'option');
  await user.picture('screen');
  await user.click('Submit');
  await dialog.getByRole('heading', { name: 'Is 2.5 right?' }).waitFor();
  await user.click('Submit');
  await user.sees('Your work is logged.');
  const [{ hours, priority }] = await query(root, 'desk_ticket', { where: { id: tickets[1].id } });
  assert.deepEqual([hours, priority], [2.5, 'low']);

  // What was read stays read in a new page.
  await page.reload();
  await bell.getByText('2').waitFor();
  await bell.click();
  await user.sends('POST /notifications/read/all', () => user.click('Mark all read'));
  await bell.getByText('2').waitFor({ state: 'detached' });
  assert.equal(await unread(), 0);
  await user.click('View all notifications');
  await user.row('A reply to Phone').waitFor();
});
