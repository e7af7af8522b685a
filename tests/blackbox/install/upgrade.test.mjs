// A replica boots with another artifact while an old one keeps serving.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { create, grant, newUser, ok, query, refused } from '../../support/api.mjs';
import { install, refusesToInstall } from '../../support/artifacts.mjs';
import { onEachStore, startCluster } from '../../support/cluster.mjs';
import { until } from '../../support/concurrency.mjs';
import { recordedEvents, watch } from '../../support/events.mjs';
import { atEnd } from '../../support/scope.mjs';
import { editedHelpdesk, helpdesk, launch, readyLine, startServer } from '../../support/server.mjs';

const view = '/meta/view/desk_ticket.default';
const company = ({ objects }) => objects.find(({ name }) => name === 'desk_company');
const versionAt = async (caller) => (await ok(caller.get('/packages/com.example.helpdesk'))).data.manifest.version;
const labelAt = async (caller) => (await ok(caller.get('/meta/object/desk_company'))).item.label;

const release = (version, edit) =>
  editedHelpdesk((artifact) => {
    artifact.manifest.version = version;
    edit(artifact);
  });

const labelled = (version, label) => release(version, (artifact) => (company(artifact).label = label));

onEachStore((store) => {
  test('a newer version is one change, keeps overlays, records and grants, and loads its new seeds', async (t) => {
    const { root, database } = await startCluster(t, store);
    const user = await newUser(root);
    await grant(root, user, 'desk_auditor_access');
    const record = await create(root, 'desk_company', { name: 'Ours' });
    await ok(root.put(view, { ...(await ok(root.get(view))).item, label: 'Our tickets' }));
    await ok(user.post('/data/desk_company', { name: 'Too early' }), 403);
    await ok(root.get('/meta/app/desk_app'));
    const watcher = await watch(t, root);
    const { data: before } = await watcher.caughtUp();

    const artifact = release('1.1.0', (next) => {
      company(next).fields.motto = { type: 'text', label: 'Motto' };
      next.objects.push({ name: 'desk_tag', sharingModel: 'public_read_write', fields: { name: { type: 'text' } } });
      next.views[0].list.label = 'Every ticket';
      next.permissions.find(({ name }) => name === 'desk_auditor_access').objects.desk_company.allowCreate = true;
      next.data[0].records.push({ name: 'Newly seeded', motto: 'Fresh' });
      next.data.push({ object: 'desk_tag', records: [{ name: 'vip' }] });
      next.translations[0].de.objects.desk_ticket.label = 'Vorgang';
      next.apps = [];
    });
    await startServer(t, { database: database.url, artifact, bus: 'none' });

    assert.equal((await create(user, 'desk_company', { name: 'In time', motto: 'Go' })).motto, 'Go');
    assert.equal(await versionAt(root), '1.1.0');
    assert.deepEqual((await ok(root.get(`/data/desk_company/${record.id}`))).record, { ...record, motto: null });
    const names = async (object) => (await query(root, object)).map(({ name }) => name).sort();
    const companies = ['Café Örebro', 'In time', 'Newly seeded', 'Northwind Mills', 'Ours', 'Tiny Widgets'];
    assert.deepEqual([await names('desk_company'), await names('desk_tag')], [companies, ['vip']]);
    const { code, effective, packageVersion } = await ok(root.get(`${view}/layers`));
    assert.deepEqual([code.label, effective.label, packageVersion], ['Every ticket', 'Our tickets', '1.1.0']);
    assert.equal((await ok(root.get('/meta/object/desk_ticket?locale=de'))).item.label, 'Vorgang');
    await refused(root.get('/meta/app/desk_app'), 404, 'RESOURCE_NOT_FOUND');

    const changes = await watcher.through(before.seq + 1);
    assert.deepEqual(
      changes.map(({ op, ref }) => [op, ref.type, ref.name]),
      [['update', 'package', 'com.example.helpdesk']],
    );
    assert.equal((await recordedEvents(database, before.seq)).length, 1);
  });

  test('a version that drops a set or a position is refused while someone holds it, unless forced', async (t) => {
    const artifact = release('1.1.0', ({ permissions, positions }) => {
      for (const name of ['desk_held', 'desk_spare']) permissions.push({ name, label: name, objects: {} });
      positions.push({ name: 'desk_post', label: 'Post' });
    });
    const { root, database } = await startCluster(t, store, { artifact });
    const user = await newUser(root);
    await grant(root, user, 'desk_held');
    await create(root, 'sys_user_position', { user_id: user.id, position: 'desk_post' });
    const holds = async () => (await ok(user.get('/auth/me/permissions'))).permissionSets.includes('desk_held');
    const next = release('1.2.0', () => {});
    await refusesToInstall(
      database,
      next,
      /: desk_held \(granted_permission_removed\), desk_post \(granted_position_removed\);/,
    );
    assert.equal(await holds(), true);
    await install(database, next, { force: true });
    assert.equal(await holds(), false);
  });

  test('a destructive version is refused with every reason and changes nothing, unless forced', async (t) => {
    const { root, database } = await startCluster(t, store);
    const artifact = release('2.0.0', (next) => {
      const { fields } = company(next);
      delete fields.website;
      fields.motto = { type: 'text' };
      const ticket = next.objects.find(({ name }) => name === 'desk_ticket');
      ticket.fields.description.required = true;
      ticket.fields.contact_email.type = 'text';
      next.objects = next.objects.filter(({ name }) => name !== 'desk_reply');
      next.data = [{ object: 'desk_company', records: [{ name: 'Newly seeded' }] }];
    });
    const record = await create(root, 'desk_company', { name: 'Ours', website: 'https://example.com' });
    const state = async () => ({
      objects: await ok(root.get('/meta/object')),
      version: await versionAt(root),
      columns: await database.columnsOf('desk_company'),
      companies: await database.count('desk_company'),
      history: await recordedEvents(database),
    });
    const before = await state();

    const child = launch({ database: database.url, artifact });
    atEnd(t, () => child.stop());
    await until(() => child.hasEnded || readyLine.test(child.stdout));
    assert.doesNotMatch(child.stdout, readyLine);
    assert.equal(await child.ended, 1);
    const reasons = [
      'desk_company.website (field_removed)',
      'desk_ticket.description (field_required_no_default)',
      'desk_ticket.contact_email (field_type_change)',
      'desk_reply (object_removed)',
      '--force',
    ];
    for (const reason of reasons) assert.ok(child.stderr.includes(reason), `${reason} in ${child.stderr}`);
    assert.deepEqual(await state(), before);

    await startServer(t, { database: database.url, artifact, force: true });
    await refused(root.get('/data/desk_reply'), 404, 'OBJECT_NOT_FOUND');
    assert.equal(await versionAt(root), '2.0.0');
    assert.ok(!('website' in (await ok(root.get(`/data/desk_company/${record.id}`))).record));
    assert.equal(await database.sql(`SELECT website FROM desk_company WHERE id = '${record.id}'`), record.website);
  });

  const stragglers = [
    ['an older version', () => ['1.10.0', labelled('1.9.0', 'Company')]],
    ['content that was replaced at the same version', () => ['1.0.0', helpdesk]],
  ];
  for (const [what, prepare] of stragglers) {
    test(`a replica booted with ${what} serves the newer one and says so, unless forced`, async (t) => {
      const [version, artifact] = prepare();
      const { root, database } = await startCluster(t, store);
      await startServer(t, { database: database.url, artifact: labelled(version, 'Customer') });
      assert.equal(await labelAt(root), 'Customer');
      const history = await recordedEvents(database);

      const straggler = await startServer(t, { database: database.url, artifact });
      await straggler.child.printed(new RegExp(`warn.*${version}`), 'stderr');
      for (const caller of [root, root.on(straggler)]) {
        assert.deepEqual([await labelAt(caller), await versionAt(caller)], ['Customer', version]);
      }
      assert.deepEqual(await recordedEvents(database), history);
      await startServer(t, { database: database.url, artifact, force: true });
      assert.equal(await labelAt(root), 'Company');
    });
  }
});

test('old and new replicas that boot at once on PostgreSQL all serve the new version, installed once', async (t) => {
  const { root, database } = await startCluster(t, 'postgres');
  const newer = labelled('1.1.0', 'Customer');
  const boots = [newer, helpdesk, newer, null].map((artifact) => startServer(t, { database: database.url, artifact }));
  await Promise.allSettled(boots);
  for (const server of await Promise.all(boots)) assert.equal(await labelAt(root.on(server)), 'Customer');
  assert.equal((await recordedEvents(database)).length, 2);
});
