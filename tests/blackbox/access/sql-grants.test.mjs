// Grants changed straight in the tables bite on the next request of a replica that has the caller cached.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { grant, idOf, newSet, newUser, ok, unique } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';

const insert = (table, row) =>
  `INSERT INTO ${table} (${Object.keys(row)}) VALUES (${Object.values(row).map((value) => `'${value}'`)})`;

onEachStore((store) => {
  const cluster = useCluster(store);
  const statusFor = async (user) => (await user.get('/data/desk_company')).status;

  /** A user and a set that would let them read companies. `after` asserts their next status once SQL has run. */
  async function prepare({ granted }) {
    const { root, database } = cluster;
    const user = await newUser(root);
    const set = await newSet(root, { desk_company: { allowRead: true } });
    const grantId = granted && (await grant(root, user, set));
    assert.equal(await statusFor(user), granted ? 200 : 403);
    const after = async (sql, status) => {
      await database.sql(sql);
      assert.equal(await statusFor(user), status, sql);
    };
    return { user, set, setId: await idOf(root, 'sys_permission_set', set), grantId, after };
  }

  test('a grant is inserted and deleted', async () => {
    const { user, setId, after } = await prepare({ granted: false });
    await after(
      insert('sys_user_permission_set', { id: unique('g'), user_id: user.id, permission_set_id: setId }),
      200,
    );
    await after(`DELETE FROM sys_user_permission_set WHERE user_id = '${user.id}'`, 403);
  });

  test('a grant moves from one user to another', async () => {
    const { grantId, after } = await prepare({ granted: true });
    const heir = await newUser(cluster.root);
    assert.equal(await statusFor(heir), 403);
    await after(`UPDATE sys_user_permission_set SET user_id = '${heir.id}' WHERE id = '${grantId}'`, 403);
    assert.equal(await statusFor(heir), 200);
  });

  test('a revoked grant stops the very next write', async () => {
    const { root, database } = cluster;
    const user = await newUser(root);
    const id = await grant(root, user, 'desk_agent_access');
    await ok(user.post('/data/desk_ticket', { subject: 'Allowed' }));
    await database.sql(`DELETE FROM sys_user_permission_set WHERE id = '${id}'`);
    await ok(user.post('/data/desk_ticket', { subject: 'Refused' }), 403);
    assert.equal(await database.count(`desk_ticket WHERE owner_id = '${user.id}'`), 1);
  });

  test('a set is switched off and on', async () => {
    const { setId, after } = await prepare({ granted: true });
    await after(`UPDATE sys_permission_set SET active = false WHERE id = '${setId}'`, 403);
    await after(`UPDATE sys_permission_set SET active = true WHERE id = '${setId}'`, 200);
  });

  test("a set's definition is edited in its row", async () => {
    const { setId, after } = await prepare({ granted: true });
    const define = (text) => `UPDATE sys_permission_set SET object_permissions = '${text}' WHERE id = '${setId}'`;
    await after(define('{}'), 403);
    await after(define('{"desk_company":{"allowRead":true}}'), 200);
    await after(define('not JSON'), 403);
  });

  test("a set's definition is edited and deleted in sys_metadata", async () => {
    const { set, after } = await prepare({ granted: true });
    const item = `type = 'permission' AND name = '${set}'`;
    await after(`UPDATE sys_metadata SET metadata = replace(metadata, 'true', 'false') WHERE ${item}`, 403);
    await after(`UPDATE sys_metadata SET metadata = replace(metadata, 'false', 'true') WHERE ${item}`, 200);
    await after(`DELETE FROM sys_metadata WHERE ${item}`, 403);
  });

  test('a position is bound, held, switched off and unbound', async () => {
    const { user, setId, after } = await prepare({ granted: false });
    const name = unique('position');
    await ok(cluster.root.put(`/meta/position/${name}`, { name, label: name }));
    const positionId = await idOf(cluster.root, 'sys_position', name);
    const hold = insert('sys_user_position', { id: name, user_id: user.id, position: name });
    await after(hold, 403);
    await after(
      insert('sys_position_permission_set', { id: name, position_id: positionId, permission_set_id: setId }),
      200,
    );
    await after(`UPDATE sys_position SET active = false WHERE name = '${name}'`, 403);
    await after(`UPDATE sys_position SET active = true WHERE name = '${name}'`, 200);
    await after(`DELETE FROM sys_user_position WHERE id = '${name}'`, 403);
    await after(hold, 200);
    await after(`DELETE FROM sys_position_permission_set WHERE id = '${name}'`, 403);
  });

  test("a member's role changes", async () => {
    const { user, after } = await prepare({ granted: false });
    await after(`UPDATE sys_member SET role = 'admin' WHERE user_id = '${user.id}'`, 200);
    await after(`UPDATE sys_member SET role = 'member' WHERE user_id = '${user.id}'`, 403);
  });

  test('a revocation follows more changes than a page of the log holds', async () => {
    const { setId, grantId, after } = await prepare({ granted: true });
    const others = Array.from({ length: 200 }, () =>
      insert('sys_user_permission_set', { id: unique('g'), user_id: unique('u'), permission_set_id: setId }),
    );
    await after(
      ['BEGIN', ...others, `DELETE FROM sys_user_permission_set WHERE id = '${grantId}'`, 'COMMIT'].join(';'),
      403,
    );
  });

  if (store === 'postgres') {
    test('a bulk loader, whose session skips ordinary triggers, deletes a grant', async () => {
      const { grantId, after } = await prepare({ granted: true });
      await after(
        `SET session_replication_role = replica; DELETE FROM sys_user_permission_set WHERE id = '${grantId}'`,
        403,
      );
    });
  } else {
    test("INSERT OR REPLACE displaces a grant with someone else's", async () => {
      const { setId, grantId, after } = await prepare({ granted: true });
      const row = { id: grantId, user_id: 'someone_else', permission_set_id: setId };
      await after(insert('sys_user_permission_set', row).replace('INSERT', 'INSERT OR REPLACE'), 403);
    });
  }

  test('a whole table is emptied', async () => {
    const { user, setId, after } = await prepare({ granted: false });
    const positionId = await idOf(cluster.root, 'sys_position', 'desk_agent');
    await after(
      insert('sys_position_permission_set', { id: 'b', position_id: positionId, permission_set_id: setId }),
      403,
    );
    await after(insert('sys_user_position', { id: 'p', user_id: user.id, position: 'desk_agent' }), 200);
    await after(`${store === 'postgres' ? 'TRUNCATE' : 'DELETE FROM'} sys_user_position`, 403);
  });
});
