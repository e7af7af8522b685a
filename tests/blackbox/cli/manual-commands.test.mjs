// The commands that the manual shows print what it shows.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { create, newUser, query } from '../../support/api.mjs';
import { startCluster } from '../../support/cluster.mjs';
import { assertPrints, readPage, shellBlocks } from '../../support/manual.mjs';
import { freePort } from '../../support/processes.mjs';
import { editedHelpdesk } from '../../support/server.mjs';

test('the tutorial, on other ports', async (t) => {
  const ports = { 3000: await freePort(), 3001: await freePort() };
  await assertPrints(t, shellBlocks(readPage('docs/tutorial.md').replace(/\b300[01]\b/g, (port) => ports[port])));
});

// Another Lockstep stands in for ObjectStack: the steps only read its lists.
test('moving brings the records, with their ids, numbers and owners', async (t) => {
  const { root: old } = await startCluster(t, 'sqlite');
  const { root } = await startCluster(t, 'postgres', { artifact: editedHelpdesk((app) => delete app.data) });
  const user = await newUser(old);
  const ticket = await create(old, 'desk_ticket', { subject: ' spaced ', status: 'solved', owner_id: user.id });
  await create(old, 'desk_reply', { name: 'A reply', ticket: ticket.id });

  await assertPrints(t, shellBlocks(readPage('docs/moving.md')), {
    OLD_URL: old.server.url,
    OLD_TOKEN: old.token,
    LOCKSTEP_URL: root.server.url,
    LOCKSTEP_TOKEN: root.token,
  });

  async function whatMoves(caller, object) {
    const emails = new Map((await query(caller, 'sys_user')).map(({ id, email }) => [id, email]));
    const records = await query(caller, object, { orderBy: [{ field: 'id' }] });
    const staying = { organization_id: null, created_by: null, updated_at: null, updated_by: null };
    return records.map((record) => ({ ...record, ...staying, owner_id: emails.get(record.owner_id) }));
  }
  for (const object of ['desk_company', 'desk_ticket', 'desk_reply']) {
    assert.deepEqual(await whatMoves(root, object), await whatMoves(old, object));
  }
});
