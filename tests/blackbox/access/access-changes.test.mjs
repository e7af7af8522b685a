// A change of access or of a setting bites on the next request of another replica, whose cache is warm.
import assert from 'node:assert/strict';
import { before, test } from 'node:test';

import { allow, crud, idsSeenBy, policy, powersOver, share } from '../../support/access.mjs';
import { grant, idOf, newObject, newSet, newUser, ok, query, refused, unique } from '../../support/api.mjs';
import { onEachStore, startCluster, useCluster } from '../../support/cluster.mjs';
import { createMany } from '../../support/records.mjs';

// Their dates never agree: they are 25 hours apart.
const [east, west] = ['Pacific/Kiritimati', 'Pacific/Pago_Pago'];
const dateIn = (timeZone) => new Date().toLocaleDateString('sv', { timeZone });

// `/api/settings` is beside `/api/v1`.
const localization = '/../settings/localization';
const settingOf = async (caller, key) => (await ok(caller.get(localization))).data.values[key];

onEachStore((store) => {
  const cluster = useCluster(store, { replicas: 2 });
  let user;
  before(async () => (user = (await newUser(cluster.root)).on(cluster.servers[1])));

  /** Records `a` and `b`. `sees` asserts which of them the user lists, or 403. */
  async function prepare(sharingModel = 'public_read') {
    const object = await newObject(cluster.root, { n: 'number' }, { sharingModel });
    await createMany(cluster.root, object, [
      { id: 'a', n: 1 },
      { id: 'b', n: 2 },
    ]);
    const sees = async (expected) =>
      expected === 403
        ? ok(user.get(`/data/${object}`), 403)
        : assert.deepEqual(await idsSeenBy(user, object), expected);
    const after = async (change, expected) => {
      await (typeof change === 'string' ? cluster.database.sql(change) : ok(change));
      await sees(expected);
    };
    await sees(403);
    return { object, objects: { [object]: crud }, sees, after };
  }
  const both = ['a', 'b'];

  test("a grant's window moves, and cannot end before it begins", async () => {
    const { root } = cluster;
    const { objects, sees, after } = await prepare();
    const id = await grant(root, user, await newSet(root, objects));
    const path = `/data/sys_user_permission_set/${id}`;
    const [past, future] = ['2001-01-01T00:00:00.000Z', '2999-01-01T00:00:00.000Z'];
    await sees(both);
    await after(root.patch(path, { valid_until: past }), 403);
    await refused(root.patch(path, { valid_from: future }), 400, 'VALIDATION_FAILED');
    await after(`UPDATE sys_user_permission_set SET valid_until = '${future}' WHERE id = '${id}'`, both);
    await after(root.delete(path), 403);
    const backwards = { user_id: user.id, position: 'desk_agent', valid_from: future, valid_until: past };
    await refused(root.post('/data/sys_user_position', backwards), 400, 'VALIDATION_FAILED');
  });

  test('a position grants through its bindings, and not by its name', async () => {
    const { root } = cluster;
    const { objects, after } = await prepare();
    const name = await newSet(root, objects);
    await ok(root.put(`/meta/position/${name}`, { name, label: name }));
    const positionId = await idOf(root, 'sys_position', name);
    const hold = () => root.post('/data/sys_user_position', { id: name, user_id: user.id, position: name });
    const binding = {
      id: name,
      position_id: positionId,
      permission_set_id: await idOf(root, 'sys_permission_set', name),
    };
    const bind = () => root.post('/data/sys_position_permission_set', binding);
    await after(hold(), 403);
    await after(bind(), both);
    await after(root.patch(`/data/sys_position/${positionId}`, { active: false }), 403);
    await after(root.patch(`/data/sys_position/${positionId}`, { active: true }), both);
    await after(root.delete(`/data/sys_user_position/${name}`), 403);
    await after(hold(), both);
    await after(root.delete(`/data/sys_position_permission_set/${name}`), 403);
    await after(bind(), both);
    await after(root.delete(`/meta/position/${name}`), 403);
  });

  for (const [route, pathOf] of [
    ['/meta', (name) => `/meta/permission/${name}`],
    ['/data', (name, id) => `/data/sys_permission_set/${id}`],
  ]) {
    test(`a set deleted through ${route} takes its grants along`, async () => {
      const { root, database } = cluster;
      const { objects, sees, after } = await prepare();
      const name = await allow(root, user, objects);
      const id = await idOf(root, 'sys_permission_set', name);
      await sees(both);
      await after(root.delete(pathOf(name, id)), 403);
      assert.equal(await database.count(`sys_user_permission_set WHERE permission_set_id = '${id}'`), 0);
      await after(root.put(`/meta/permission/${name}`, { name, label: name, objects }), 403);
    });
  }

  test('a policy is added, edited, switched off and broken', async () => {
    const { root } = cluster;
    const { object, objects, sees, after } = await prepare();
    const name = await allow(root, user, objects);
    const row = `/data/sys_permission_set/${await idOf(root, 'sys_permission_set', name)}`;
    const only = (using, rest) => [policy(object, 'select', using, rest)];
    const save = (rowLevelSecurity) =>
      root.put(`/meta/permission/${name}`, { name, label: name, objects, rowLevelSecurity });
    const define = (text) => `UPDATE sys_permission_set SET row_level_security = '${text}' WHERE name = '${name}'`;
    await sees(both);
    await after(save(only('n == 1')), ['a']);
    await after(`UPDATE sys_metadata SET metadata = replace(metadata, 'n == 1', 'n == 2') WHERE name = '${name}'`, [
      'b',
    ]);
    await after(save(only('n == 1', { enabled: false })), both);
    await after(root.patch(row, { row_level_security: JSON.stringify(only('n > 1')) }), ['b']);
    await after(define(JSON.stringify(only('n < 2'))), ['a']);
    await after(define(JSON.stringify(only('n <'))), []);
    await after(define('[]'), both);
  });

  test('a policy for a position binds only while the position is held', async () => {
    const { root } = cluster;
    const { object, objects, sees, after } = await prepare();
    const name = unique('position');
    await ok(root.put(`/meta/position/${name}`, { name, label: name }));
    await allow(root, user, objects, { rowLevelSecurity: [policy(object, 'all', 'n == 1', { positions: [name] })] });
    await sees(both);
    await after(root.post('/data/sys_user_position', { user_id: user.id, position: name }), ['a']);
    await after(`DELETE FROM sys_user_position WHERE position = '${name}'`, both);
  });

  test('org_user_ids follows the members', async () => {
    const { root } = cluster;
    const { object, objects, sees, after } = await prepare();
    await allow(root, user, objects, {
      rowLevelSecurity: [policy(object, 'all', 'owner_id in current_user.org_user_ids')],
    });
    await sees(both);
    await after(`UPDATE ${object} SET owner_id = NULL WHERE id = 'b'`, ['a']);
    const newcomer = await newUser(root);
    await after(root.patch(`/data/${object}/b`, { owner_id: newcomer.id }), both);
    await after(`DELETE FROM sys_member WHERE user_id = '${newcomer.id}'`, ['a']);
    await after(user.post(`/data/${object}`, { id: 'c' }), ['a', 'c']);
  });

  test('a share is given, raised and withdrawn', async () => {
    const { root, database } = cluster;
    const { object, objects, sees, after } = await prepare('private');
    await allow(root, user, objects);
    await sees([]);
    const { id } = await ok(share(root, object, 'a', user), 201);
    await sees(['a']);
    await database.sql(`UPDATE sys_record_share SET access_level = 'edit' WHERE id = '${id}'`);
    assert.equal(await powersOver(user, object, 'a'), 'read update');
    await after(root.delete(`/data/${object}/a/shares/${id}`), []);
    const columns = 'id, object_name, record_id, recipient_id';
    await after(`INSERT INTO sys_record_share (${columns}) VALUES ('${id}', '${object}', 'b', '${user.id}')`, ['b']);
    await after(`DELETE FROM sys_record_share WHERE id = '${id}'`, []);
  });

  test('a changed time zone moves {today}', async () => {
    const { root, peer, database } = cluster;
    const object = await newObject(root, { day: 'date' });
    const days = [-2, -1, 0, 1, 2].map((step) => new Date(Date.now() + step * 86_400_000).toISOString().slice(0, 10));
    await createMany(
      root,
      object,
      days.map((day) => ({ day })),
    );
    async function assertZone(zone) {
      const earlier = dateIn(zone);
      const [{ day }] = await query(peer, object, { where: { day: '{today}' } });
      assert.ok([earlier, dateIn(zone)].includes(day), `${day} in ${zone}`);
      assert.equal((await ok(user.get('/auth/me/localization'))).timezone, zone);
    }
    const setZone = (zone) => database.sql(`UPDATE sys_setting SET value = '"${zone}"' WHERE key = 'timezone'`);
    await assertZone('UTC');
    for (const [change, zone] of [
      [() => ok(root.put(localization, { timezone: east })), east],
      [() => setZone(west), west],
      [() => setZone('Nowhere/Land'), 'UTC'],
      [() => ok(root.put(localization, { timezone: east })), east],
      [() => database.sql('DELETE FROM sys_setting'), 'UTC'],
      [() => ok(root.put(localization, { timezone: west })), west],
      [() => ok(root.post(`${localization}/reset`, {})), 'UTC'],
    ]) {
      await change();
      await assertZone(zone);
    }
  });

  test("a global value outranks the tenant's, and can lock it", async () => {
    const { root, peer, database } = cluster;
    await ok(root.put(localization, { currency: 'EUR' }));
    assert.equal((await settingOf(peer, 'currency')).source, 'tenant');
    await database.sql(`INSERT INTO sys_setting (id, namespace, key, scope, value, locked)
      VALUES ('g', 'localization', 'currency', 'global', '"CHF"', true)`);
    const { value, locked, cascadeChain } = await settingOf(peer, 'currency');
    assert.deepEqual(
      [value, locked, cascadeChain.map(({ scope }) => scope)],
      ['CHF', true, ['global', 'tenant', 'default']],
    );
    await refused(root.put(localization, { currency: 'USD' }), 409, 'SETTINGS_LOCKED');
  });

  test('settings need credentials', async () => {
    const { anonymous } = cluster.servers[0];
    for (const call of [anonymous.get('/../settings'), anonymous.get(localization), anonymous.put(localization, {})]) {
      await refused(call, 401, 'UNAUTHENTICATED');
    }
  });

  test('an environment variable fixes a setting, whatever is saved', async (t) => {
    await ok(cluster.root.put(localization, { timezone: west }));
    const { root } = await startCluster(t, cluster.database, { env: { OS_LOCALIZATION_TIMEZONE: east } });
    const { value, source, locked } = await settingOf(root, 'timezone');
    assert.deepEqual([value, source, locked], [east, 'env', true]);
    for (const timezone of ['UTC', null]) {
      await refused(root.put(localization, { locale: 'ja-JP', timezone }), 409, 'SETTINGS_LOCKED');
    }
    assert.equal((await settingOf(root, 'locale')).value, 'en-US');
    await ok(root.post(`${localization}/reset`, {}));
    assert.equal((await ok(root.get('/auth/me/localization'))).timezone, east);
  });
});
