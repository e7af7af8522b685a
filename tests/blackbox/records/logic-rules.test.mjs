// CEL and scripts are judged when they are published, and rules hold where the reference lets a write slip by.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { allow, crud } from '../../support/access.mjs';
import { create, newObject, newUser, ok, query, refused, saveObject, unique } from '../../support/api.mjs';
import { onEachStore, startCluster, useCluster } from '../../support/cluster.mjs';
import { action, cel, formula, js, pure, rule, saveHook } from '../../support/logic.mjs';
import { importFile, optionsOf, valuesOf } from '../../support/records.mjs';
import { editedHelpdesk } from '../../support/server.mjs';

const invalid = (call) => refused(call, 422, 'INVALID_METADATA');
const entriesOf = async (call) => (await refused(call, 400, 'VALIDATION_FAILED')).body.fields;

// For each place in an object that holds CEL, the fields and other keys that put `source` there.
const places = {
  formula: (source) => [{ v: formula(source) }],
  default: (source) => [{ v: { type: 'text', defaultValue: cel(source) } }],
  requiredWhen: (source) => [{ v: { type: 'text', requiredWhen: source } }],
  readonlyWhen: (source) => [{ v: { type: 'text', readonlyWhen: cel(source) } }],
  visibleWhen: (source) => [{ v: { type: 'select', options: [{ value: 'aa', label: 'A', visibleWhen: source }] } }],
  script: (source) => [{}, { validations: [rule(source)] }],
  cross_field: (source) => [{}, { validations: [rule(source, { type: 'cross_field', fields: ['n'] })] }],
  when: (source) => [
    {},
    { validations: [rule(undefined, { type: 'conditional', when: source, then: rule('false') })] },
  ],
  otherwise: (source) => [
    {},
    {
      validations: [
        rule(undefined, { type: 'conditional', when: 'true', then: rule('false'), otherwise: rule(source) }),
      ],
    },
  ],
};

const faultyExpressions = [
  ["'é' == 'é' &&\n  * 2", /line 2, column 3\b/],
  ["true &&\n'é' == nothing", /nothing.*line 2, column 8\b/],
  ['true &&\n\n  nothing(1)', /nothing.*line 3, column 3\b/],
  ['true &&\n record.nothing == 1', /line 2, column \d+/],
];

onEachStore((store) => {
  const cluster = useCluster(store);

  test('faulty CEL is refused with its line and column, wherever it stands', async () => {
    const { root } = cluster;
    const object = await newObject(root, { n: 'number' });
    const savers = Object.values(places).map((place) => (source) => {
      const [fields, rest] = place(source);
      return saveObject(root, object, { n: 'number', ...fields }, rest);
    });
    savers.push((condition) => saveHook(root, unique('hook'), object, 'beforeInsert', pure('return;'), { condition }));
    for (const save of savers) {
      for (const [source, place] of faultyExpressions) assert.match((await invalid(save(source))).text, place);
    }
    assert.equal('v' in (await create(root, object, {})), false);
  });

  test('a variable is refused where it is not bound, and so is a formula that reads itself', async () => {
    for (const [place, source] of [
      ['formula', 'n'],
      ['formula', 'previous.n'],
      ['formula', 'record.v'],
      ['formula', `${'('.repeat(5000)}1${')'.repeat(5000)}`],
      ['default', 'record.n'],
      ['script', "current_user.id == ''"],
    ]) {
      const [fields, rest] = places[place](source);
      await invalid(saveObject(cluster.root, unique('t'), { n: 'number', ...fields }, rest));
    }
  });

  test('a script that does not parse or cannot run is refused, wherever it stands', async () => {
    const { root } = cluster;
    const name = unique('t');
    const savers = [
      (body) => saveHook(root, name, 'desk_company', 'beforeInsert', body),
      (body) => root.put(`/meta/action/${name}`, action(name, body)),
      (body) => saveObject(root, name, { n: 'number' }, { actions: [action(name, body)] }),
    ];
    for (const save of savers) {
      assert.match((await invalid(save(js('const a = 1;\nconst = 2;')))).text, /line 2\b/);
      for (const body of [js('}); (async function () {'), js("import fs from 'fs';")]) {
        await invalid(save(body));
      }
    }
    await invalid(saveHook(root, name, 'desk_company', 'beforeInsert', { language: 'expression', source: 'input.n' }));
    await invalid(saveHook(root, name, 'desk_company', 'beforeInsert', undefined, { handler: 'stamp' }));
    await create(root, 'desk_company', { name });
  });

  test('a condition that cannot be evaluated refuses the write, and tells no hidden value', async () => {
    const { root } = cluster;
    const user = await newUser(root);
    const object = await newObject(root, { n: 'number', note: 'text', v: 'text' });
    await allow(root, user, { [object]: crud }, { fields: { [`${object}.note`]: { readable: false } } });
    await create(root, object, { id: 'x', note: '(confidential' });
    const faults = [
      'record.n > 1',
      'int(record.note) > 1',
      'date(record.note) > today()',
      "{'a': true}[record.note]",
      "matches('a', record.note)",
      "duration(record.note) > duration('1s')",
      'now().getHours(record.note) > 1',
    ];
    async function assertRefused(source) {
      const response = await user.patch(`/data/${object}/x`, { v: 'new' });
      assert.equal((await entriesOf(response))[0].constraint.reason, 'unevaluable', source);
      assert.doesNotMatch(response.text, /confidential/);
    }
    for (const source of faults) {
      await ok(saveHook(root, object, object, 'beforeUpdate', pure('return;'), { condition: source }));
      await assertRefused(source);
    }
    await ok(root.delete(`/meta/hook/${object}`));
    for (const place of ['requiredWhen', 'readonlyWhen', 'script']) {
      const [fields, rest] = places[place](faults[1]);
      await ok(saveObject(root, object, { n: 'number', note: 'text', v: 'text', ...fields }, rest));
      await assertRefused(place);
    }
    assert.deepEqual(await valuesOf(root, object, 'v'), { x: null });
  });

  test('a state machine has no way out through null, by any route', async () => {
    const { root } = cluster;
    const machine = rule(undefined, {
      type: 'state_machine',
      field: 'state',
      transitions: { open: ['done'], done: [] },
    });
    const state = { type: 'select', options: optionsOf({ open: 'Open', done: 'Done' }) };
    const object = await newObject(root, { state }, { validations: [machine] });
    await create(root, object, { id: 'x', state: 'done' });
    for (const data of [{ state: null }, { state: '' }, { state: 'open' }]) {
      assert.equal((await entriesOf(root.patch(`/data/${object}/x`, data)))[0].code, 'invalid_transition');
      assert.equal((await ok(root.post(`/data/${object}/updateMany`, { records: [{ id: 'x', data }] }))).failed, 1);
    }
    const options = { writeMode: 'update', matchFields: 'id', runAutomations: false };
    assert.equal(
      (await ok(importFile(root, object, 'id,state\nx,open', options))).results[0].code,
      'invalid_transition',
    );
    assert.deepEqual(await valuesOf(root, object, 'state'), { x: 'done' });
  });

  test('a format is judged when a write brings its condition into force', async () => {
    const { root } = cluster;
    const digits = rule(undefined, { type: 'format', field: 'code', regex: '^\\d+$' });
    const validations = [rule(undefined, { type: 'conditional', when: "record.kind == 'numeric'", then: digits })];
    const object = await newObject(root, { kind: 'text', code: 'text' }, { validations });
    await create(root, object, { id: 'x', kind: 'free', code: 'abc' });
    const [{ code }] = await entriesOf(root.patch(`/data/${object}/x`, { kind: 'numeric' }));
    assert.equal(code, 'invalid_format');
    await ok(root.patch(`/data/${object}/x`, { kind: 'numeric', code: '12' }));
  });

  test('a write cannot unfreeze a field by changing another that is frozen too', async () => {
    const { root } = cluster;
    const object = await newObject(root, {
      closed: 'boolean',
      state: { type: 'text', readonlyWhen: 'record.closed' },
      amount: { type: 'number', readonlyWhen: "record.state == 'paid'" },
    });
    await create(root, object, { id: 'x', closed: true, state: 'paid', amount: 1 });
    const { record } = await ok(root.patch(`/data/${object}/x`, { state: 'open', amount: 2 }));
    assert.deepEqual([record.state, record.amount], ['paid', 1]);
  });

  test('formulas compare dates, take stored numbers, know the email and count characters', async () => {
    const { root } = cluster;
    const expressions = {
      same: "record.day == date('2024-02-29')",
      ahead: 'daysBetween(today(), daysFromNow(record.n))',
      email: 'current_user.email',
      length: 'len(record.name)',
    };
    const formulas = Object.fromEntries(Object.entries(expressions).map(([name, source]) => [name, formula(source)]));
    const object = await newObject(root, { name: 'text', day: 'date', n: 'number', ...formulas });
    await create(root, object, { id: 'x', name: 'a😀', day: '2024-02-29', n: 3 });
    assert.deepEqual(await query(root, object, { fields: ['id', ...Object.keys(formulas)] }), [
      { id: 'x', same: true, ahead: 3, email: root.email, length: 2 },
    ]);
  });

  test('the helpdesk boots with no warning', () => {
    assert.doesNotMatch(cluster.servers[0].child.stderr, /warn|error/i);
  });

  test('a seed evaluates its CEL and fires hooks, and is not bound by a state machine', async (t) => {
    const artifact = editedHelpdesk(({ data }) => {
      data[1].records = [{ subject: 'Seeded', status: 'solved', due_on: cel("addMonths(date('2024-01-31'), 1)") }];
    });
    const { root } = await startCluster(t, store, { artifact });
    const [{ due_on, solved_at }] = await query(root, 'desk_ticket');
    assert.deepEqual([due_on, typeof solved_at], ['2024-02-29', 'string']);
  });
});
