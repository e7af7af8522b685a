// The eleven tools, through the official client.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { allow, crud, policy } from '../support/access.mjs';
import { newKey } from '../support/accounts.mjs';
import { create, newObject, newUser, ok, query, unique } from '../support/api.mjs';
import { onEachStore, useCluster } from '../support/cluster.mjs';
import { action, formula, newAction, newHook, pure, rule } from '../support/logic.mjs';
import { createMany, lookup, optionsOf, times } from '../support/records.mjs';
import { connect, exposed, post, toolCall } from './mcp.mjs';

const names = (list) => list.map(({ name }) => name);
const count = [{ function: 'count', alias: 'n' }];
const stage = { type: 'select', options: optionsOf({ open: 'Open', won: 'Won' }) };

onEachStore((store) => {
  const cluster = useCluster(store);

  test('a key connects, and is offered eleven tools and no prompts', async (t) => {
    const { key } = await newKey(cluster.root);
    const { client } = await connect(t, { server: cluster.root.server, token: key });
    assert.equal(client.getServerVersion().name, 'Lockstep');
    assert.deepEqual(await client.ping(), {});
    assert.deepEqual((await client.listPrompts()).prompts, []);
    const { tools } = await client.listTools();
    assert.equal(tools.length, 11);
    assert.deepEqual(names(tools.filter(({ annotations }) => !annotations.readOnlyHint)), [
      'create_record',
      'update_record',
      'delete_record',
      'run_action',
    ]);
    assert.deepEqual(names(tools.filter(({ annotations }) => annotations.destructiveHint)), [
      'delete_record',
      'run_action',
    ]);
    await assert.rejects(connect(t, { server: cluster.root.server, token: 'osk_wrong' }), { code: 401 });
  });

  test('an object is described with its options, targets and what may be written', async (t) => {
    const fields = {
      stage: { ...stage, required: true, description: 'How far it is.' },
      firms: lookup('desk_company', { multiple: true }),
      number: 'autonumber',
    };
    const objectName = await newObject(cluster.root, fields, { enable: { clone: false } });
    const { use } = await connect(t, cluster.root);
    const described = await use('describe_object', { objectName });
    assert.deepEqual(described.fields.slice(-3), [
      { name: 'stage', label: 'stage', ...fields.stage, readonly: false },
      { name: 'firms', label: 'firms', ...fields.firms, required: false, readonly: false },
      { name: 'number', label: 'number', type: 'autonumber', required: false, readonly: true },
    ]);
    assert.deepEqual(described.enableFeatures, { clone: false });
    const { objects, totalCount } = await use('list_objects');
    assert.equal(objects.find(({ name }) => name === objectName).fieldCount, described.fields.length);
    assert.equal(totalCount, objects.length);
  });

  test('writes meet the rules and hooks of /data', async (t) => {
    const { root } = cluster;
    const validations = [rule('record.amount > 100', { message: 'Too much.' })];
    const objectName = await newObject(root, { amount: 'number', note: 'text', number: 'autonumber' }, { validations });
    await newHook(root, objectName, 'beforeInsert', pure("ctx.input.note = 'hooked';"));
    const { use, fails } = await connect(t, root);
    const {
      id: recordId,
      record,
      droppedFields,
    } = await use('create_record', { objectName, data: { amount: 1, number: 'x' } });
    assert.deepEqual([record.note, droppedFields[0].fields], ['hooked', ['number']]);
    await fails('update_record', { objectName, recordId, data: { amount: 101 } }, /^VALIDATION_FAILED: .*Too much/);
    await fails('update_record', { objectName, recordId, data: { colour: 1 } }, /^INVALID_FIELD: 'colour'/);
    const updated = await use('update_record', { objectName, recordId, data: { amount: 2, note: null } });
    assert.deepEqual([updated.record.amount, updated.record.note], [2, null]);
    assert.deepEqual([await use('get_record', { objectName, recordId })], await query(root, objectName));
    assert.deepEqual(await use('delete_record', { objectName, recordId }), {
      object: objectName,
      id: recordId,
      success: true,
    });
    await fails('get_record', { objectName, recordId }, /^RECORD_NOT_FOUND/);
  });

  test('queries are paged, and aggregates are numbers', async (t) => {
    const objectName = await newObject(cluster.root, { n: 'number', stage, day: 'datetime' });
    await createMany(
      cluster.root,
      objectName,
      times(60, (n) => ({ n, stage: n < 20 ? 'won' : 'open', day: '2026-03-31T20:00:00Z' })),
    );
    const { use, fails } = await connect(t, cluster.root);
    const first = await use('query_records', { objectName, where: null });
    assert.deepEqual([first.records.length, first.total, first.hasMore], [50, 60, true]);
    const page = {
      where: { n: { $lt: 5 } },
      fields: ['n'],
      orderBy: [{ field: 'n', order: 'desc' }],
      limit: 2,
      offset: 3,
    };
    assert.deepEqual(await use('query_records', { objectName, ...page }), {
      object: objectName,
      records: [{ n: 1 }, { n: 0 }],
      total: 5,
      hasMore: false,
    });
    const grouped = { objectName, aggregations: count, groupBy: ['stage', { field: 'day', dateGranularity: 'month' }] };
    assert.deepEqual(await use('aggregate_records', grouped), {
      rows: [
        { stage: 'open', day: '2026-03', n: 40 },
        { stage: 'won', day: '2026-03', n: 20 },
      ],
      totalGroups: 2,
      hasMore: false,
    });
    assert.equal((await use('aggregate_records', { ...grouped, timezone: 'Asia/Tokyo' })).rows[0].day, '2026-04');
    await fails('aggregate_records', { ...grouped, timezone: 'Nowhere' }, /'Nowhere' is not a known time zone/);
  });

  test('bad arguments are named', async (t) => {
    const { fails } = await connect(t, cluster.root);
    const objectName = 'desk_ticket';
    const cases = [
      ['no_such_tool', {}, /no tool 'no_such_tool'/],
      ['get_record', { objectName }, /arguments\.recordId/],
      ['get_record', { objectName, recordId: 7 }, /arguments\.recordId: Expected string/],
      ['get_record', { objectName: 'a\0b', recordId: 'x' }, /^OBJECT_NOT_FOUND/],
      ['query_records', { objectName, limit: 51 }, /arguments\.limit: Expected at most 50/],
      ['query_records', { objectName, expand: ['owner_id'] }, /Unknown key: 'expand'/],
      ['query_records', { objectName, where: { hours: { $near: 1 } } }, /^INVALID_FILTER: '\$near'/],
      ['aggregate_records', { objectName, aggregations: [] }, /arguments\.aggregations/],
      ['create_record', { objectName, data: [] }, /arguments\.data/],
    ];
    for (const each of cases) await fails(...each);
  });

  test('no tool reaches a system object, or goes past `enable`', async (t) => {
    const { root } = cluster;
    const off = await newObject(root, { name: 'text' }, { enable: { apiEnabled: false } });
    const listOnly = await newObject(root, { name: 'text' }, { enable: { apiMethods: ['list'] } });
    const { client, use, fails } = await connect(t, root);
    const values = { recordId: root.id, data: { name: 'x' }, aggregations: count, expression: 'true', actionName: 'x' };
    for (const { name, inputSchema } of (await client.listTools()).tools) {
      if (!inputSchema.properties.objectName) continue;
      const args = Object.fromEntries(inputSchema.required.map((key) => [key, values[key]]));
      await fails(name, { ...args, objectName: 'sys_user' }, /system object/);
      if (name !== 'run_action') await fails(name, { ...args, objectName: off }, /^OBJECT_API_DISABLED/);
    }
    await fails('create_record', { objectName: listOnly, data: {} }, /^OBJECT_API_METHOD_NOT_ALLOWED/);
    const listed = names((await use('list_objects')).objects);
    assert.deepEqual(
      listed.filter((name) => name.startsWith('sys_') || name === off || name === listOnly),
      [listOnly],
    );
  });

  test('hidden fields and rows stay hidden', async (t) => {
    const { root } = cluster;
    const objectName = await newObject(root, { name: 'text', salary: 'number', doubled: formula('record.salary * 2') });
    const shown = await create(root, objectName, { name: 'shown', salary: 98765 });
    const hidden = await create(root, objectName, { name: 'hidden', salary: 98765 });
    const user = await newUser(root);
    await allow(
      root,
      user,
      { [objectName]: crud },
      {
        fields: { [`${objectName}.salary`]: { readable: false, editable: false } },
        rowLevelSecurity: [policy(objectName, 'select', "name == 'shown'")],
      },
    );
    const { use, fails } = await connect(t, user);
    const seen = [
      await use('describe_object', { objectName }),
      await use('validate_expression', { objectName, expression: 'record.name' }),
      await use('query_records', { objectName }),
      await use('query_records', { objectName, fields: ['name', 'salary', 'doubled'] }),
      await use('get_record', { objectName, recordId: shown.id }),
      await use('update_record', { objectName, recordId: shown.id, data: { name: 'shown' } }),
      await fails('get_record', { objectName, recordId: hidden.id }, /^RECORD_NOT_FOUND/),
      await fails('delete_record', { objectName, recordId: hidden.id }, /^PERMISSION_DENIED/),
    ];
    for (const each of seen) assert.doesNotMatch(JSON.stringify(each), /salary|doubled|98765|hidden/);
    assert.deepEqual((await use('aggregate_records', { objectName, aggregations: count })).rows, [{ n: 1 }]);
    await fails('query_records', { objectName, where: { salary: 98765 } }, /^PERMISSION_DENIED/);
    await fails('query_records', { objectName, orderBy: [{ field: 'salary' }] }, /^PERMISSION_DENIED/);
    await fails(
      'aggregate_records',
      { objectName, aggregations: [{ function: 'max', field: 'salary', alias: 'm' }] },
      /^PERMISSION_DENIED/,
    );
    for (const field of ['salary', 'absent']) {
      const { errors } = await use('validate_expression', { objectName, expression: `record.${field}` });
      assert.equal(errors[0].message, `Unknown field '${field}' (line 1, column 8)`);
    }
    assert.deepEqual((await use('list_objects')).objects, [
      { name: objectName, label: objectName, fieldCount: seen[0].fields.length },
    ]);
    await fails('describe_object', { objectName: 'desk_ticket' }, /^PERMISSION_DENIED/);
    await fails('validate_expression', { objectName: 'desk_ticket', expression: '1' }, /^PERMISSION_DENIED/);
  });

  test('validate_expression agrees with saving the expression', async (t) => {
    const { root } = cluster;
    const objectName = await newObject(root, { n: 'number' });
    const { use, fails } = await connect(t, root);
    const holders = {
      formula: (expression) => ({ fields: { n: { type: 'number' }, f: formula(expression) } }),
      validation: (expression) => ({ fields: { n: { type: 'number' } }, validations: [rule(expression)] }),
    };
    const verdicts = [];
    for (const [site, holder] of Object.entries(holders)) {
      for (const expression of [
        'record.n > 1',
        'previous.n > 1',
        "current_user.id == 'a'",
        'n > 1',
        'record.n >',
        'nope(1)',
      ]) {
        const result = await use('validate_expression', { objectName, expression, site });
        const name = unique('t');
        const saved = await root.put(`/meta/object/${name}`, {
          name,
          label: name,
          sharingModel: 'private',
          ...holder(expression),
        });
        assert.equal(saved.status, result.ok ? 200 : 422, `${site}: ${expression}`);
        assert.equal(result.errors.length, result.ok ? 0 : 1);
        assert.ok(result.inScope.functions.includes('coalesce') && result.inScope.fields.includes('n'));
        verdicts.push(result.ok);
      }
    }
    assert.equal(verdicts.filter(Boolean).length, 4);
    await fails(
      'validate_expression',
      { objectName, expression: '1', site: 'flow_condition' },
      /^NOT_IMPLEMENTED: .*flows/,
    );
  });

  test('only exposed actions are listed and run, behind their own gates', async (t) => {
    const { root } = cluster;
    const params = [{ name: 'n', type: 'number', required: true, label: 'How many' }];
    const win = {
      name: 'win',
      label: 'Win',
      operation: 'update',
      patch: { stage: 'won' },
      variant: 'danger',
      ai: exposed,
    };
    const actions = [
      action('twice', 'return input.n * 2;', { params, ai: exposed, requiredPermissions: [] }),
      action('inner', 'return 1;'),
      action('gated', 'return 1;', { ai: exposed, requiredPermissions: ['nobody_has_this'] }),
      win,
    ];
    const objectName = await newObject(root, { stage }, { actions });
    const { id: recordId } = await create(root, objectName, { stage: 'open' });
    const { use, fails } = await connect(t, root);
    const common = { objectName, description: exposed.description, type: 'script' };
    assert.deepEqual(await use('list_actions'), {
      totalCount: 2,
      actions: [
        {
          ...common,
          name: 'twice',
          label: 'twice',
          requiresRecord: false,
          requiresConfirmation: false,
          params: [{ name: 'n', type: 'number', required: true, description: 'How many' }],
        },
        { ...common, name: 'win', label: 'Win', requiresRecord: true, requiresConfirmation: true, params: [] },
      ],
    });
    assert.deepEqual(await use('run_action', { actionName: 'twice', params: { n: 4 } }), {
      ok: true,
      action: 'twice',
      objectName,
      result: 8,
    });
    assert.equal((await use('run_action', { actionName: 'win', recordId })).result.record.stage, 'won');
    await fails('run_action', { actionName: 'twice', params: { n: '4' } }, /'n' must be of the type number/);
    await fails('run_action', { actionName: 'inner', objectName }, /No action 'inner' is exposed/);
    await fails('run_action', { actionName: 'gated' }, /^PERMISSION_DENIED: .*nobody_has_this/);

    const reader = await newUser(root);
    const theirs = await connect(t, reader);
    assert.deepEqual((await theirs.use('list_actions')).actions, []);
    await allow(root, reader, { [objectName]: { allowRead: true } });
    assert.deepEqual(names((await theirs.use('list_actions')).actions), ['twice']);
    await theirs.fails('run_action', { actionName: 'win', recordId }, /^PERMISSION_DENIED/);

    const other = await newObject(root, { stage }, { actions: [action('twice', "return 'other';", { ai: exposed })] });
    await fails('run_action', { actionName: 'twice' }, /Give objectName/);
    assert.equal((await use('run_action', { actionName: 'twice', objectName: other })).result, 'other');
    const actionName = (await newAction(root, pure('return;'), { ai: exposed })).split('/').at(-1);
    assert.deepEqual(await use('run_action', { actionName }), {
      ok: true,
      action: actionName,
      objectName: 'global',
      result: null,
    });
    const onUsers = await newAction(root, pure('return 1;'), { ai: exposed, objectName: 'sys_user' });
    await fails('run_action', { actionName: onUsers.split('/').at(-1) }, /is exposed/);
  });

  test('a warm read or create takes one round', async () => {
    const objectName = 'desk_company';
    const { id: recordId } = await create(cluster.root, objectName, { name: unique('co') });
    const calls = [
      ['list_objects', {}],
      ['list_actions', {}],
      ['describe_object', { objectName }],
      ['validate_expression', { objectName, expression: '1' }],
      ['query_records', { objectName }],
      ['aggregate_records', { objectName, aggregations: count }],
      ['get_record', { objectName, recordId }],
      ['create_record', { objectName, data: { name: unique('co') } }],
    ];
    for (const [name, args] of calls) {
      const response = await post(cluster.root, toolCall(1, name, args), { 'x-os-debug-timing': '1' });
      assert.equal((await ok(response)).result.isError, undefined, name);
      assert.match(response.headers.get('server-timing'), /rounds;desc="1"/, name);
    }
  });
});
