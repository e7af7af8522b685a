// Sessions and users changed straight in the tables, and rights that begin or end with no change at all.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { grant, newUser, ok, refused } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';

const instant = (ms) => new Date(ms).toISOString();
const sleepPast = (ms) => sleep(ms - Date.now() + 100);
const reach = (user) => user.get('/data/sys_user_preference');

onEachStore((store) => {
  const cluster = useCluster(store, { replicas: 2 });

  /** A user whom the second replica has cached. */
  async function warmUser() {
    const user = (await newUser(cluster.root)).on(cluster.servers[1]);
    await ok(reach(user));
    return user;
  }

  const expireAt = (user, ms) =>
    cluster.database.sql(`UPDATE sys_session SET expires_at = '${instant(ms)}' WHERE user_id = '${user.id}'`);

  test("a session, stored under its token's SHA-256, is deleted", async () => {
    const user = await warmUser();
    const digest = createHash('sha256').update(user.token).digest('hex');
    await cluster.database.sql(`DELETE FROM sys_session WHERE token = '${digest}'`);
    await refused(reach(user), 401, 'UNAUTHENTICATED');
  });

  test('a session is ended before a request that would have been refused for another reason', async () => {
    for (const [path, status] of [
      ['/data/no_such_object', 404],
      ['/data/desk_company', 403],
    ]) {
      const user = await warmUser();
      await ok(user.get(path), status);
      await cluster.database.sql(`DELETE FROM sys_session WHERE user_id = '${user.id}'`);
      await ok(user.get(path), 401);
    }
  });

  test('a session is shortened, and then extended', async () => {
    const user = await warmUser();
    await expireAt(user, Date.now() - 1000);
    await ok(reach(user), 401);
    await expireAt(user, Date.now() + 60_000);
    await ok(reach(user));
  });

  test('a session lapses on time, unless it was extended meanwhile', async () => {
    const [lapsing, extended] = [await warmUser(), await warmUser()];
    const end = Date.now() + 3000;
    for (const user of [lapsing, extended]) {
      await expireAt(user, end);
      await ok(reach(user));
    }
    await expireAt(extended, end + 60_000);
    await sleepPast(end);
    await ok(reach(lapsing), 401);
    await ok(reach(extended));
  });

  test('a user is banned', async () => {
    const user = await warmUser();
    await cluster.database.sql(`UPDATE sys_user SET banned = true WHERE id = '${user.id}'`);
    await ok(reach(user), 401);
  });

  test('a user is made to change their password, and let off', async () => {
    const user = await warmUser();
    const demand = (flag) =>
      cluster.database.sql(`UPDATE sys_user SET must_change_password = ${flag} WHERE id = '${user.id}'`);
    await demand(true);
    await refused(reach(user), 403, 'PASSWORD_EXPIRED');
    await demand(false);
    await ok(reach(user));
  });

  test('a grant begins and ends with its validity window, for reads and writes', async () => {
    const [outgoing, incoming] = [await warmUser(), await warmUser()];
    const handover = Date.now() + 3000;
    await grant(cluster.root, outgoing, 'desk_agent_access', { valid_until: instant(handover) });
    await grant(cluster.root, incoming, 'desk_agent_access', { valid_from: instant(handover) });
    const statuses = async (user) => [
      (await user.post('/data/desk_ticket', { subject: 'Shift' })).status,
      (await user.get('/data/desk_ticket')).status,
    ];
    assert.deepEqual(
      [await statuses(outgoing), await statuses(incoming)],
      [
        [201, 200],
        [403, 403],
      ],
    );
    await sleepPast(handover);
    assert.deepEqual(
      [await statuses(outgoing), await statuses(incoming)],
      [
        [403, 403],
        [201, 200],
      ],
    );
  });
});
