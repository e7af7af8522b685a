// The notify node and the inbox.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { newUser, ok, query, refused } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';
import { atOnce } from '../../support/concurrency.mjs';
import { flowDefinition, line, newFlow, node, runFlow, trigger } from '../../support/flows.mjs';

onEachStore((store) => {
  const cluster = useCluster(store, { replicas: 2 });
  const inbox = async (caller, filter = '') => (await ok(caller.get(`/notifications?${filter}`))).data;
  const notifying = (config) => newFlow(cluster.root, line([node('tell', 'notify', config)]));

  test('each recipient is told once, however they are named, and reads for themselves', async () => {
    const { root, peer } = cluster;
    const [ann, bob, other] = await atOnce(3, () => newUser(root));
    const recipients = [ann.id, `user:${ann.id}`, bob.email.toUpperCase()];
    await runFlow(root, await notifying({ recipients, topic: 'news', title: 'A <b>kettle</b>', message: 'It came.' }));
    const [item] = (await inbox(ann.on(peer.server))).notifications;
    assert.deepEqual([item.type, item.title, item.body, item.read], ['news', 'A <b>kettle</b>', 'It came.', false]);
    assert.equal((await ok(ann.post('/notifications/read', { ids: [item.id] }))).data.readCount, 1);
    assert.equal((await ok(other.post('/notifications/read', { ids: [item.id] }))).data.readCount, 0);
    const unread = await Promise.all([ann, bob, other].map(async (user) => (await inbox(user)).unreadCount));
    assert.deepEqual([unread, (await inbox(ann, 'read=true')).notifications.length], [[0, 1, 0], 1]);
    for (const caller of [other, root]) assert.deepEqual(await query(caller, 'sys_inbox_message'), []);
  });

  test('a notice to nobody fails the node, and mail is refused by name', async () => {
    const { root } = cluster;
    await refused(trigger(root, await notifying({ recipients: '{nobody}', title: 'Lost' })), 400, 'FLOW_FAILED');
    const mailing = line([node('tell', 'notify', { recipients: root.id, title: 'Hello', channels: ['email'] })]);
    assert.match(
      (await refused(root.post('/automation', flowDefinition(mailing)), 400, 'VALIDATION_FAILED')).text,
      /by email/,
    );
  });
});
