// ObjectStack, serving the same artifact as Lockstep.
import { randomBytes } from 'node:crypto';

import { adminLogin, client, ok } from '../../tests/conformance/client.mjs';
import { until } from '../../tests/support/concurrency.mjs';
import { freePort, inCheckout, scratchDirectory } from '../../tests/support/processes.mjs';
import { clerk, ordersApp } from '../orders.mjs';
import { startPeer } from './peer.mjs';
import { restContender } from './rest.mjs';

export async function startObjectStack(scope, database) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const anonymous = client({}, url);
  const { pid, pause, resume } = await startPeer(scope, {
    peer: 'objectstack',
    command: 'os',
    args: [
      'start',
      '--port',
      port,
      '--database',
      database.url,
      '--artifact',
      ordersApp(),
      '--home',
      scratchDirectory(),
    ],
    env: {
      OS_CLOUD_URL: 'off',
      OS_AUTH_URL: url,
      OS_AUTH_SECRET: randomBytes(32).toString('hex'),
      OS_SECRET_KEY: randomBytes(32).toString('hex'),
      NODE_OPTIONS: `--require "${inCheckout('bench/peers/objectstack/loopback.cjs')}"`,
    },
    isReady: async () => (await anonymous.get('/ready')).status === 200,
  });
  // The first to sign up becomes the admin, and gets the organization.
  await ok(anonymous.post('/auth/sign-up/email', { ...adminLogin, name: 'Admin' }));
  await until(() => database.count('sys_organization'));
  const feeds = ['sys_activity', 'sys_audit_log'];
  const contender = await restContender({ name: 'ObjectStack', url, pid, database, stored: (token) => token, feeds });

  // It reads all the organization's members for each request, so it has the 1,000 only when they take part.
  await database.sql(`CREATE TABLE assignees AS SELECT * FROM sys_member WHERE user_id IN
    (SELECT user_id FROM sys_user_permission_set WHERE permission_set_id IN
      (SELECT id FROM sys_permission_set WHERE name = 'desk_assignee'))`);
  const getReadyFor = (workload) =>
    database.sql(`DELETE FROM sys_member WHERE id IN (SELECT id FROM assignees);
      INSERT INTO sys_member SELECT * FROM assignees WHERE ${workload.user(0) !== clerk};
      VACUUM ANALYZE sys_member`);
  // Its background jobs take a sixth of a core while it is idle, which the other contenders must not pay for.
  // It takes turns among its requests, so with 32 at once a short run can end before any is answered.
  return { ...contender, getReadyFor, pause, resume, connections: 8 };
}
