// What nobody was given stays out of reach without any option: actions, scripts, rules that miss, and refusals.
import assert from 'node:assert/strict';
import { before, test } from 'node:test';

import { allow, crud, policy } from '../../support/access.mjs';
import { browser, newKey, trySignIn } from '../../support/accounts.mjs';
import { create, definition, grant, idOf, newObject, newSet, newUser, ok } from '../../support/api.mjs';
import { refused, saveObject, unique } from '../../support/api.mjs';
import { onEachStore, startCluster, useCluster } from '../../support/cluster.mjs';
import { action, js, newAction, newJournal } from '../../support/logic.mjs';
import { editedHelpdesk, launch, startServer } from '../../support/server.mjs';

const hidden = { readable: false, editable: false };
const reading = { allowRead: true };

onEachStore((store) => {
  const cluster = useCluster(store);
  let root;
  before(() => ({ root } = cluster));

  async function userWith(objects, rest) {
    const user = await newUser(root);
    await allow(root, user, objects, rest);
    return user;
  }

  /** A flow that runs as the system and adds an entry to a journal. */
  async function newWritingFlow(journal) {
    const name = unique('flow');
    const nodes = [
      { id: 'start', type: 'start', label: 'Start' },
      { id: 'add', type: 'create_record', label: 'Add', config: { objectName: journal, fields: { name: 'ran' } } },
    ];
    const edges = [{ id: 'e', source: 'start', target: 'add' }];
    await ok(
      root.put(`/meta/flow/${name}`, { name, label: name, type: 'autolaunched', runAs: 'system', nodes, edges }),
    );
    return name;
  }

  test('an action needs read on its object, and one that can write needs create or edit', async () => {
    const { journal, note, entries } = await newJournal(root);
    const flow = await newWritingFlow(journal);
    const actions = [
      action('look', js('return 1;', { capabilities: ['api.read'] })),
      action('write', note("'ran'")),
      action('open', note("'ran'"), { requiredPermissions: [] }),
      { name: 'start', label: 'Start', type: 'flow', target: flow },
    ];
    const object = await newObject(root, { name: 'text' }, { actions });
    await create(root, object, { id: 'x' });
    const paths = [
      ...actions.map(({ name }) => `/actions/${object}/${name}`),
      await newAction(root, note("'ran'"), { objectName: object }),
      `/automation/${flow}/trigger`,
    ];
    for (const [rights, expected, withRecord] of [
      [{}, '403 403 403 403 403 403', 404],
      [{ allowCreate: true }, '403 403 403 403 403 403', 404],
      [reading, '200 403 200 403 403 403', 403],
      [{ ...reading, allowDelete: true }, '200 403 200 403 403 403', 403],
      [{ ...reading, allowCreate: true }, '200 200 200 200 200 200', 200],
      [{ ...reading, allowEdit: true }, '200 200 200 200 200 200', 200],
    ]) {
      const user = await userWith({ [object]: rights });
      const statuses = [];
      for (const path of paths) statuses.push((await user.post(path, {})).status);
      assert.equal(statuses.join(' '), expected, JSON.stringify(rights));
      await ok(user.post(`/actions/${object}/write/x`, {}), withRecord);
    }
    assert.equal((await entries()).length, 2 + 2 * 6);
  });

  test("only manage_metadata sees a script's source", async () => {
    const source = (version) => `return 'classified ${version}';`;
    const id = `com.example.${unique('p')}`;
    const inManifest = { name: 'inner', body: js(source(0)) };
    await ok(root.post('/packages', { id, name: 'Scripts', hooks: [inManifest] }), 201);
    const [object, hook, named] = ['t', 'hook', 'action'].map(unique);
    const items = (body) => ({
      [`object/${object}`]: definition(object, { name: 'text' }, { actions: [action('own', body)] }),
      [`hook/${hook}`]: { name: hook, object, events: ['afterInsert'], body },
      [`action/${named}`]: action(named, { language: 'expression', source: body.source.slice(7, -1) }),
    });
    for (const [version, mode] of ['', '', '&mode=draft'].entries()) {
      for (const [path, body] of Object.entries(items(js(source(version)))))
        await ok(root.put(`/meta/${path}?package=${id}${mode}`, body));
    }
    const [member, designer] = [await newUser(root), await userWith({}, { systemPermissions: ['studio.access'] })];
    const ofItems = (suffixes) =>
      Object.keys(items(js(''))).flatMap((path) => suffixes.map((suffix) => `/meta/${path}${suffix}`));
    const open = ['/meta/hook', '/meta/actions', '/meta/object', ...ofItems(['', '/layers', '/published'])];
    const forDesigners = ['/packages', `/packages/${id}`, `/packages/${id}/export`, `/meta/package/${id}`];
    for (const path of [...open, ...forDesigners, ...ofItems(['?state=draft', '/diff?from=1&to=2'])]) {
      assert.match(JSON.stringify(await ok(root.get(path))), /classified/, path);
      const reader = open.includes(path) ? member : designer;
      assert.doesNotMatch(JSON.stringify(await ok(reader.get(path))), /classified/, path);
    }
    assert.equal((await ok(member.get(`/meta/hook/${hook}`))).item.body.language, 'js');
  });

  test('a field rule for a field that its object lacks is refused, however it is saved', async () => {
    const object = await newObject(root, { pay: 'number' });
    const name = await newSet(root, {});
    const misspelt = { [`${object}.pya`]: hidden };
    const body = { name, label: name, objects: {}, fields: misspelt };
    const row = `/data/sys_permission_set/${await idOf(root, 'sys_permission_set', name)}`;
    await ok(root.put(`/meta/permission/${name}?mode=draft`, body));
    for (const save of [
      () => root.put(`/meta/permission/${name}`, body),
      () => root.post(`/meta/permission/${name}/publish`, {}),
      () => root.patch(row, { field_permissions: JSON.stringify(misspelt) }),
    ])
      assert.match((await refused(save(), 422, 'INVALID_METADATA')).text, /has no field 'pya'/);
    assert.equal((await ok(root.get(row))).record.field_permissions, null);
    await newSet(root, {}, { fields: { [`${object}.owner_id`]: hidden, 'sys_user.email': hidden } });
  });

  test('a set whose rules or policies can match nothing is saved with warnings', async () => {
    const object = await newObject(root, { pay: 'number' });
    for (const [rest, warning] of [
      [{ fields: { 'epm.pay': hidden } }, /no object 'epm'/],
      [{ rowLevelSecurity: [policy('epm', 'select', 'pay < 5')] }, /protects nothing.*no object 'epm'/],
      [{ rowLevelSecurity: [policy(object, 'select', 'record.pya < 5')] }, /admits no row.*no field 'pya'/],
      [{ rowLevelSecurity: [policy(object, 'select', 'pay <')] }, /does not parse/],
      [{ rowLevelSecurity: [policy(object, 'select', 'pay < 5 && owner_id == current_user.id')] }, /^$/],
    ]) {
      const name = unique('set');
      const { warnings = [] } = await ok(
        root.put(`/meta/permission/${name}`, { name, label: name, objects: {}, ...rest }),
      );
      assert.match(warnings.join(), warning);
    }
  });

  test('a change that removes a field names the rules and policies that it orphans', async () => {
    const object = await newObject(root, { pay: 'number' });
    await ok(saveObject(root, object, { salary: 'number' }));
    const low = policy(object, 'select', 'salary < 5');
    const set = await newSet(root, {}, { fields: { [`${object}.salary`]: hidden }, rowLevelSecurity: [low] });
    const namesBoth = (texts) => {
      assert.match(texts.join('\n'), new RegExp(`rule of the set '${set}' for '${object}.salary'`));
      assert.match(texts.join('\n'), new RegExp(`policy '${low.name}' of the set '${set}'`));
    };
    const path = `/meta/object/${object}`;
    const renamed = definition(object, { pay: 'number' });
    const { body } = await refused(root.put(path, renamed), 409, 'DESTRUCTIVE_CHANGE');
    namesBoth(body.issues.map(({ message }) => message));

    for (const change of [
      () => root.put(`${path}?force=true`, renamed),
      () => root.post(`${path}/rollback`, { toVersion: 1 }),
      () => ok(root.put(`${path}?force=true&mode=draft`, renamed)).then(() => root.post(`${path}/publish`, {})),
    ]) {
      assert.equal((await ok(saveObject(root, object, { salary: 'number' }))).warnings, undefined);
      namesBoth((await ok(change())).warnings);
    }
    const { entries } = await ok(root.get('/meta/diagnostics?type=permission'));
    assert.match(JSON.stringify(entries.find(({ name }) => name === set)), /has no field 'salary'/);
  });

  test('an upgrade of the app that removes a field names the rules that it orphans', async (t) => {
    const withMargin = editedHelpdesk(({ objects }) => {
      objects.find(({ name }) => name === 'desk_company').fields.margin = { type: 'number', label: 'Margin' };
    });
    const own = await startCluster(t, store, { artifact: withMargin });
    const set = await newSet(own.root, {}, { fields: { 'desk_company.margin': hidden } });
    const artifact = editedHelpdesk(({ manifest }) => (manifest.version = '9.0.0'));
    const naming = new RegExp(`rule of the set '${set}' for 'desk_company.margin'`);
    const stopped = launch({ database: own.database.url, artifact });
    assert.equal(await stopped.ended, 1);
    assert.match(stopped.stderr, naming);
    const { child } = await startServer(t, { database: own.database.url, artifact, force: true });
    await child.printed(naming, 'stderr');
  });

  test('no reply for a caller may be stored by a shared cache', async () => {
    const object = await newObject(root, { name: 'text' });
    await create(root, object, { id: 'x' });
    const user = await userWith({ [object]: { ...reading, allowExport: true } });
    const signedIn = await trySignIn(user.server, user.email);
    assert.equal(signedIn.headers.get('cache-control'), 'no-store');
    for (const caller of [browser(user.server, signedIn), await newKey(user)]) {
      for (const path of [
        ...['', '/x', '/missing', '/export'].map((rest) => `/data/${object}${rest}`),
        '/data/desk_ticket',
        '/search?q=any',
        '/auth/get-session',
        '/auth/list-sessions',
        '/auth/me/permissions',
        `/meta/object/${object}/layers`,
      ])
        assert.equal((await caller.get(path)).headers.get('cache-control'), 'no-store', path);
    }
  });

  test("a disabled package's sets and positions give nothing, and give again once it is enabled", async () => {
    const object = await newObject(root, { name: 'text' });
    const id = `com.example.${unique('p')}`;
    await ok(root.post('/packages', { id, name: 'Rights' }), 201);
    const [set, position] = ['set', 'position'].map(unique);
    await ok(
      root.put(`/meta/permission/${set}?package=${id}`, { name: set, label: set, objects: { [object]: reading } }),
    );
    await ok(root.put(`/meta/position/${position}?package=${id}`, { name: position, label: position }));
    const [granted, assigned] = [await newUser(root), await newUser(root)];
    await grant(root, granted, set);
    await create(root, 'sys_user_position', { user_id: assigned.id, position });
    await create(root, 'sys_position_permission_set', {
      position_id: await idOf(root, 'sys_position', position),
      permission_set_id: await idOf(root, 'sys_permission_set', await newSet(root, { [object]: reading })),
    });
    for (const [turn, status] of [
      ['enable', 200],
      ['disable', 403],
      ['enable', 200],
    ]) {
      await ok(root.patch(`/packages/${id}/${turn}`, {}));
      for (const user of [granted, assigned]) await ok(user.get(`/data/${object}`), status);
    }
  });

  for (const [kind, link, value] of [
    ['a reference that restricts', { deleteBehavior: 'restrict' }, 'x'],
    ['a required reference', { required: true }, 'x'],
    ['a required list', { required: true, multiple: true }, ['x']],
  ]) {
    test(`a delete that ${kind} refuses tells only of rows that the user can see`, async () => {
      const parent = await newObject(root, { name: 'text' });
      const fields = { parent: { type: 'lookup', reference: parent, ...link } };
      const child = await newObject(root, fields, { sharingModel: 'private' });
      const user = await userWith({ [parent]: crud });
      await create(user, parent, { id: 'x' });
      for (let i = 0; i < 3; i++) await create(root, child, { parent: value });
      const script = await newAction(root, `await ctx.api.object('${parent}').delete({ where: { id: 'x' } });`);
      const refusal = (caller) => refused(caller.delete(`/data/${parent}/x`), 409, 'DELETE_RESTRICTED');
      const assertSilent = async () => {
        for (const { text } of [await refusal(user), await refused(user.post(script, {}), 409, 'DELETE_RESTRICTED')])
          assert.doesNotMatch(text, new RegExp(`${child}|dependent|record\\(s\\)`));
      };
      await assertSilent();
      await allow(root, user, { [child]: crud });
      await assertSilent();
      await create(user, child, { parent: value });
      assert.deepEqual([(await refusal(user)).body.dependentCount, (await refusal(root)).body.dependentCount], [1, 4]);
      await allow(root, user, {}, { fields: { [`${child}.parent`]: hidden } });
      await assertSilent();
    });
  }

  test('a cascade that is refused does not name the object of hidden rows', async () => {
    const parent = await newObject(root, { name: 'text' });
    const child = await newObject(root, { parent: { type: 'lookup', reference: parent, deleteBehavior: 'cascade' } });
    const user = await userWith({ [parent]: crud });
    await create(user, parent, { id: 'x' });
    await create(root, child, { parent: 'x' });
    const refusal = async () => (await refused(user.delete(`/data/${parent}/x`), 403, 'PERMISSION_DENIED')).text;
    assert.doesNotMatch(await refusal(), new RegExp(child));
    await allow(root, user, { [child]: reading });
    assert.match(await refusal(), new RegExp(child));
  });
});
