// Hooks: one transaction with their write, on every route that writes.
import assert from 'node:assert/strict';
import { before, test } from 'node:test';

import { allow, crud } from '../../support/access.mjs';
import { create, newObject, newUser, ok, query, refused, saveObject, unique } from '../../support/api.mjs';
import { onEachStore, useCluster } from '../../support/cluster.mjs';
import { atOnce, until } from '../../support/concurrency.mjs';
import { namesIn, newHook, newJournal, pure, rule } from '../../support/logic.mjs';
import {
  awaitJob,
  createMany,
  importFile,
  lookup,
  startJob,
  summary,
  times,
  valuesOf,
} from '../../support/records.mjs';

const fields = { name: { type: 'text', unique: true }, n: 'number' };
const self = 'ctx.api.object(ctx.object)';
const nameInHook = '(ctx.input.name ?? ctx.previous.name)';
const throwIfBad = `if (${nameInHook} === 'bad') throw new Error('Bad');`;
const thrown = (call) => refused(call, 400, 'VALIDATION_ERROR');
const named = (...names) => names.map((name) => ({ id: name, name }));

onEachStore((store) => {
  const cluster = useCluster(store);
  let root, user;
  before(async () => {
    ({ root } = cluster);
    user = await newUser(root);
  });

  /** An object, a journal, and `hook(events, script, rest)`, which puts a hook on the object. */
  async function prepare(own = fields, rest = {}) {
    const object = await newObject(root, own, rest);
    const hook = (...definition) => newHook(root, object, ...definition);
    return { object, path: `/data/${object}`, hook, names: () => namesIn(root, object), ...(await newJournal(root)) };
  }

  for (const moment of ['before', 'after']) {
    test(`a throw ${moment} a write undoes it, and what every hook wrote`, async () => {
      const { object, path, hook, names, note, entries } = await prepare();
      await createMany(root, object, named('good', 'bad'));
      const all = (when) => ['Insert', 'Update', 'Delete'].map((event) => when + event).join(' ');
      await hook(all('before'), note("'first'"), { priority: 1 });
      await hook(all(moment), `${note("'second'")} if (ctx.input.n || ctx.previous?.name === 'bad') throw 'Bad';`);
      for (const send of [
        () => root.post(path, { n: 1 }),
        () => root.patch(`${path}/good`, { name: 'changed', n: 1 }),
        () => root.delete(`${path}/bad`),
        () => root.post(`${path}/good/clone`, { name: 'copy', n: 1 }),
        () => root.post(`${path}/createMany`, [{ name: 'fine' }, { n: 1 }]),
        () => root.post('/batch', { operations: ['good', 'bad'].map((id) => ({ object, action: 'delete', id })) }),
      ]) {
        assert.equal((await thrown(send())).body.error, 'Bad');
        assert.deepEqual([await names(), await entries()], [['bad', 'good'], []]);
      }
    });
  }

  test('a failure in a nested hook undoes the outer write', async () => {
    const { path, hook, names, journal, note, entries } = await prepare();
    await hook('afterInsert', note("'fine'") + note('ctx.input.name'));
    await newHook(root, journal, 'afterInsert', `${throwIfBad} if (ctx.input.name === 'crash') null.x;`);
    await thrown(root.post(path, { name: 'bad' }));
    await refused(root.post(path, { name: 'crash' }), 500, 'INTERNAL_ERROR');
    assert.deepEqual([await names(), await entries()], [[], []]);
  });

  test('a caught refusal undoes that call alone, and the transaction goes on', async () => {
    const { path, hook, names, note, entries } = await prepare();
    const other = await newObject(
      root,
      { ...fields, link: lookup('desk_company') },
      { validations: [rule('record.n == 13')] },
    );
    await create(root, other, { id: 'taken', name: 'taken' });
    await newHook(root, other, 'afterInsert', `if (ctx.input.name === 'bad') { ${note("'undone'")} throw 'Bad'; }`);
    const calls = [
      ["insert({ name: 'taken' })", 'UNIQUE_VIOLATION'],
      ["insert([{ name: 'early' }, { id: 'taken' }])", 'UNIQUE_VIOLATION'],
      ["insert({ link: 'missing' })", 'VALIDATION_FAILED'],
      ['insert({ n: 13 })', 'VALIDATION_FAILED'],
      ["insert({ name: 'a\\0b' })", 'VALIDATION_FAILED'],
      ["insert({ name: 'bad' })", 'VALIDATION_ERROR'],
      ['insert({ nothing: 1 })', 'INVALID_FIELD'],
      ["update({ id: 'missing', n: 1 })", 'RECORD_NOT_FOUND'],
      ["delete({ where: { id: 'missing' } })", 'RECORD_NOT_FOUND'],
      ['update({ n: 1 }, { where: { name: undefined }, multi: true })', 'INVALID_REQUEST'],
      ['findOne({ id: undefined, limit: undefined })', 'INVALID_REQUEST'],
      ['findOne(undefined)', 'INVALID_REQUEST'],
      ['findOne({ where: undefined })', 'INVALID_REQUEST'],
      ['delete({ multi: true })', 'INVALID_REQUEST'],
      ["delete({ where: { name: 'taken' }, n: 5, multi: true })", 'INVALID_REQUEST'],
      ["update({ n: 1 }, { where: { name: 'taken' }, multi: true, expectedVersion: 'old' })", 'INVALID_REQUEST'],
      ["update({ id: 'other', n: 1 }, { where: { id: 'taken' } })", 'INVALID_REQUEST'],
      ["update({ id: 'taken', n: NaN })", 'INVALID_REQUEST'],
      ['find({ where: { nothing: 1 } })', 'INVALID_FIELD'],
    ];
    const steps = calls.map(
      ([call], index) =>
        `await ctx.api.object('${other}').${call}.catch(async (error) => { ${note(`'${index + 10} ' + error.code`)} });`,
    );
    await hook('beforeInsert afterUpdate', steps.join('\n'));
    const expected = calls.map(([, code], index) => `${index + 10} ${code}`);
    await ok(root.post(path, { id: 'x', name: 'kept' }));
    assert.deepEqual(await entries(), expected);
    await ok(root.patch(`${path}/x`, { name: 'changed' }));
    assert.deepEqual(await entries(), [...expected, ...expected].sort());
    assert.deepEqual([await names(), await namesIn(root, other)], [['changed'], ['taken']]);
  });

  test('count() ignores paging in any spelling, and gives 0 if `having` leaves nothing', async () => {
    const { path, hook, note, entries } = await prepare();
    const queries = ['{ skip: 1 }', '{ top: 0 }', '{ having: { n: { $gt: 1 } } }'];
    await hook('afterInsert', queries.map((asked) => note(`await ${self}.count(${asked})`)).join('\n'));
    await ok(root.post(path, { name: 'only' }));
    assert.deepEqual(await entries(), ['0', '1', '1']);
  });

  test('a multi-write whose condition is empty or undefined at any depth changes nothing', async () => {
    const { path, hook, journal, entries } = await prepare();
    await createMany(root, journal, named('kept'));
    await hook(
      'beforeInsert',
      `await ctx.api.object('${journal}').delete({ where: eval(ctx.input.name), multi: true });`,
    );
    for (const name of [
      '({ name: { $eq: undefined } })',
      '({ $and: [{ name: undefined }] })',
      '({ $or: [{ name: undefined }] })',
      '({ name: "kept", id: undefined })',
      '({ $and: [{}] })',
    ]) {
      await ok(root.post(path, { name }), 400);
      assert.deepEqual(await entries(), ['kept'], name);
    }
  });

  test('an edit that is not a number or not a date erases nothing', async () => {
    for (const script of ['ctx.input.n += 1;', 'return { n: 1 / 0 };', "ctx.input.name = new Date('never');"]) {
      const { object, path, hook } = await prepare();
      await create(root, object, { id: 'x', name: 'kept', n: 5 });
      await hook('beforeUpdate', script);
      await refused(root.patch(`${path}/x`, {}), 400, 'INVALID_REQUEST');
      assert.deepEqual(await valuesOf(root, object, 'n', 'name'), { kept: 5 });
    }
  });

  test('a hook cannot put its record in another organization', async () => {
    const { object, path, hook, names } = await prepare();
    await hook('beforeInsert beforeUpdate', "ctx.input.organization_id = 'other';");
    await create(root, object, { id: 'x', name: 'first' });
    await ok(root.patch(`${path}/x`, { name: 'second' }));
    assert.deepEqual(await names(), ['second']);
  });

  test('only modifyAllRecords lets an import skip hooks or a state machine', async () => {
    const machine = rule(undefined, { type: 'state_machine', field: 'name', transitions: { done: [] } });
    const { object, hook, names } = await prepare(fields, { validations: [machine] });
    await allow(root, user, { [object]: crud });
    await ok(importFile(user, object, 'id,name\nx,done', { runAutomations: false }));
    await hook('beforeUpdate', "throw new Error('Locked');");
    const reopen = (caller, options) =>
      importFile(caller, object, 'id,name\nx,open', { writeMode: 'update', matchFields: 'id', ...options });
    for (const options of [{ runAutomations: false }, { treatAsHistorical: true }]) {
      await refused(reopen(user, options), 403, 'PERMISSION_DENIED');
    }
    await ok(reopen(root, { runAutomations: false, treatAsHistorical: true }));
    assert.deepEqual(await names(), ['open']);
  });

  test('transactions nest, and a write that is not awaited still counts', async () => {
    const { path, hook, journal, note, entries } = await prepare();
    const within = (body) => `await ctx.api.transaction(async () => { ${body} }).catch(() => {});`;
    const [kept, undone] = [note("'kept'"), note("'undone'")];
    await hook(
      'afterInsert',
      `
      ${within(`${kept} ${within(`${undone} throw 'Inner';`)} ${kept}`)}
      ${within(`${within(undone)} ${undone} throw 'Outer';`)}
      ctx.api.object('${journal}').insert({ [ctx.input.name]: 'late' });`,
    );
    await refused(root.post(path, { name: 'nothing' }), 400, 'INVALID_FIELD');
    await ok(root.post(path, { name: 'name' }));
    assert.deepEqual(await entries(), ['kept', 'kept', 'late']);
  });

  test("onError log undoes that hook's writes, and no others", async () => {
    const { object, hook, names, note, entries } = await prepare();
    const events = 'beforeInsert afterInsert';
    await hook(events, note("'kept'"), { priority: 1 });
    for (const failure of ["throw 'Bad';", 'null.x;', `await ${self}.insert({ n: 'text' });`]) {
      await hook(events, note("'undone'") + failure, { onError: 'log' });
    }
    await createMany(root, object, named('a', 'b'));
    assert.deepEqual([await names(), await entries()], [['a', 'b'], times(4, () => 'kept')]);
  });

  test("a retry starts from a clean slate, and the last failure is the reply's", async () => {
    const { path, hook, note, entries } = await prepare();
    const { child } = cluster.servers[0];
    const mark = unique('try');
    const body = `ctx.log.warn('${mark}'); ${note('ctx.input.n++')} ${throwIfBad}
      if (Date.now() < Date.parse(ctx.input.created_at) + 90) throw 'Too early';`;
    await hook('beforeInsert', body, { retryPolicy: { maxRetries: 2, backoffMs: 50 } });
    assert.equal((await thrown(root.post(path, { name: 'bad', n: 0 }))).body.error, 'Bad');
    await until(() => child.stderr.split(mark).length > 3);
    assert.equal(child.stderr.split(mark).length - 1, 3);
    assert.equal((await ok(root.post(path, { name: 'good', n: 0 }))).record.n, 1);
    assert.deepEqual(await entries(), ['0']);
  });

  test('an asynchronous hook runs once after a commit, and never after a rollback', async () => {
    const { object, path, hook, names, note, entries } = await prepare();
    await hook('afterInsert', note(`ctx.input.name + await ${self}.count({ where: { id: ctx.result.id } })`), {
      async: true,
      priority: 1,
    });
    await hook('afterInsert', `${note("'undone'")} throw 'Unheard';`, { async: true, priority: 2 });
    await hook('afterInsert', throwIfBad);
    const outer = await prepare();
    await outer.hook('afterInsert', `await ctx.api.object('${object}').insert({ name: 'logged' }); throw 'Bad';`, {
      onError: 'log',
    });

    await thrown(root.post(`${path}/createMany`, named('early', 'bad')));
    await ok(root.post(outer.path, {}));
    await ok(importFile(root, object, 'name\ndry', { dryRun: true }));
    await ok(importFile(root, object, 'name\nbad\nimported'));
    await ok(
      root.post(`${path}/batch`, {
        operation: 'create',
        records: named('a', 'bad', 'b').map((data) => ({ data })),
        options: { continueOnError: true },
      }),
    );
    await create(root, object, { name: 'last' });
    await until(async () => (await entries()).length >= 4);
    assert.deepEqual(await names(), ['a', 'b', 'imported', 'last']);
    assert.deepEqual(await entries(), ['a1', 'b1', 'imported1', 'last1']);
  });

  test('input.data is the values too, unless the object has a field of that name', async () => {
    const body = 'ctx.input.name = typeof ctx.input.data; if (ctx.input.data) ctx.input.data.n += 1;';
    for (const [fields, expected] of [
      [{}, ['object', 2]],
      [{ data: 'json' }, ['undefined', 1]],
    ]) {
      const object = await newObject(root, { name: 'text', n: 'number', ...fields });
      await newHook(root, object, 'beforeInsert', body);
      const { name, n } = await create(root, object, { n: 1 });
      assert.deepEqual([name, n], expected);
    }
  });

  test('asynchronous hooks outlive the session that fired them', async () => {
    const { object, hook, journal, note, entries } = await prepare();
    const leaver = await newUser(root);
    await allow(root, leaver, { [object]: crud, [journal]: crud });
    const slowly = 'for (const end = Date.now() + 20; Date.now() < end; );';
    const name = await hook('afterInsert', slowly + note('ctx.user.id'), { async: true });
    await createMany(
      leaver,
      object,
      times(20, () => ({})),
    );
    await ok(leaver.post('/auth/sign-out', {}));
    await until(async () => (await entries()).length === 20 || cluster.servers[0].child.stderr.includes(name));
    assert.deepEqual(
      await entries(),
      times(20, () => leaver.id),
    );
  });

  test('each row of a bulk write gets its hooks once, and they see the rows before it', async () => {
    const { object, path, hook, note, entries } = await prepare();
    await hook('beforeInsert', `ctx.input.n = await ${self}.count();`);
    await hook('afterUpdate afterDelete', note(`ctx.event + ' ' + ctx.previous.id`) + throwIfBad);
    await createMany(root, object, named('a', 'bad'));
    await ok(root.post('/batch', { operations: named('c', 'd').map((data) => ({ object, data })) }));
    await ok(importFile(root, object, 'id,name\ne,e\nf,f'));
    assert.deepEqual(await valuesOf(root, object, 'n'), { a: 0, bad: 1, c: 2, d: 3, e: 4, f: 5 });

    const ids = ['a', 'bad', 'c'];
    const records = ids.map((id) => ({ id, data: { n: 9 } }));
    assert.equal((await ok(root.post(`${path}/updateMany`, { records, options: { atomic: true } }))).succeeded, 0);
    assert.deepEqual(await entries(), []);
    const options = { continueOnError: true };
    assert.equal((await ok(root.post(`${path}/updateMany`, { records, options }))).failed, 1);
    assert.equal((await ok(root.post(`${path}/deleteMany`, { ids, options }))).failed, 1);
    assert.deepEqual(await entries(), ['afterDelete a', 'afterDelete c', 'afterUpdate a', 'afterUpdate c']);
    assert.deepEqual(await valuesOf(root, object, 'n'), { bad: 1, d: 3, e: 4, f: 5 });
  });

  for (const event of ['beforeInsert', 'afterInsert']) {
    test(`a row of an import fails alone, with the writes of its ${event} hook`, async () => {
      const { object, hook, names, note, entries } = await prepare(fields, { validations: [rule('record.n == 13')] });
      await hook(event, note('ctx.input.name') + throwIfBad);
      const file = 'name,n\na,1\nbad,1\na,2\nunlucky,13\nb,1\n';
      const verdicts = async (options) =>
        (await ok(importFile(root, object, file, options))).results.map(({ code, action }) => code ?? action);
      const expected = ['created', 'VALIDATION_ERROR', 'UNIQUE_VIOLATION', 'rule_violation', 'created'];
      assert.deepEqual([await verdicts({ dryRun: true }), await names(), await entries()], [expected, [], []]);
      assert.deepEqual([await verdicts(), await names(), await entries()], [expected, ['a', 'b'], ['a', 'b']]);

      await ok(importFile(root, object, 'name\nsilent', { runAutomations: false }));
      const { jobId } = await ok(startJob(root, object, 'name\nbad\njob'));
      assert.equal((await awaitJob(root, jobId)).errors, 1);
      assert.deepEqual(
        [await names(), await entries()],
        [
          ['a', 'b', 'job', 'silent'],
          ['a', 'b', 'job'],
        ],
      );
    });
  }

  test("an import's update keeps what its hook wrote to the same record", async () => {
    const { object, path, hook } = await prepare(
      { ...fields, seen: 'number' },
      { validations: [rule('record.n == 2 && record.seen == null')] },
    );
    await createMany(root, object, named('patched', 'imported'));
    await hook('beforeUpdate', `if ('n' in ctx.input) await ${self}.update({ id: ctx.input.id, seen: 1 });`);
    await ok(root.patch(`${path}/patched`, { n: 2 }));
    const { results } = await ok(
      importFile(root, object, 'id,n\nimported,2', { writeMode: 'update', matchFields: 'id' }),
    );
    assert.equal(results[0].action, 'updated', JSON.stringify(results));
    assert.deepEqual(await valuesOf(root, object, 'seen'), { patched: 1, imported: 1 });
  });

  test('a hook cannot move its write to another record, and may delete its own', async () => {
    const { object, path, hook } = await prepare();
    await createMany(root, object, named('a', 'b'));
    await hook(
      'beforeUpdate',
      `if (ctx.input.n === 2) await ${self}.delete({ where: { id: 'a' } }); ctx.input.id = 'b';`,
    );
    await ok(root.patch(`${path}/a`, { n: 1 }));
    await refused(root.patch(`${path}/a`, { n: 2 }), 404, 'RECORD_NOT_FOUND');
    assert.deepEqual(await valuesOf(root, object, 'n'), { a: 1, b: null });
  });

  test('a cascade fires delete hooks, and clearing a link fires none', async () => {
    const { object: parent, path, hook, note, entries } = await prepare();
    const linked = (target, deleteBehavior) =>
      newObject(root, { name: 'text', link: lookup(target, { deleteBehavior }) });
    const child = await linked(parent, 'cascade');
    const [grandchild, cleared, blocker] = [
      await linked(child, 'cascade'),
      await linked(parent, 'set_null'),
      await linked(parent, 'restrict'),
    ];
    await createMany(root, parent, named('p'));
    for (const [object, name, link] of [
      [child, 'c', 'p'],
      [grandchild, 'bad', 'c'],
      [cleared, 's', 'p'],
      [blocker, 'r', 'p'],
    ]) {
      await create(root, object, { id: name, name, link });
    }
    await hook(
      'beforeDelete',
      `await ctx.api.object('${blocker}').delete({ where: { link: ctx.previous.id }, multi: true });`,
    );
    await newHook(
      root,
      [child, grandchild, cleared],
      'beforeDelete afterDelete',
      note("ctx.event + ' ' + ctx.previous.name") + throwIfBad,
    );
    await newHook(root, cleared, 'beforeUpdate afterUpdate', "throw 'Fired';");
    await thrown(root.delete(`${path}/p`));
    assert.deepEqual([await entries(), await namesIn(root, child), await namesIn(root, blocker)], [[], ['c'], ['r']]);

    await ok(root.patch(`/data/${grandchild}/bad`, { name: 'g' }));
    await ok(root.delete(`${path}/p`));
    assert.deepEqual(await entries(), ['afterDelete c', 'afterDelete g', 'beforeDelete c', 'beforeDelete g']);
    assert.deepEqual([await namesIn(root, grandchild), await valuesOf(root, cleared, 'link')], [[], { s: null }]);
  });

  test('find hooks run on every route that reads', async () => {
    const { object, path, hook, note, entries } = await prepare();
    await createMany(root, object, named('x'));
    const reads = [
      () => root.get(path),
      () => root.get(`${path}/x`),
      () => root.post(`${path}/query`, { search: 'x' }),
      () => root.post(`${path}/query`, { groupBy: ['name'] }),
      () => root.get(`${path}/export?format=json`),
    ];
    await hook('afterFind', `${note("'read'")} for (const row of [ctx.result].flat()) row.name = 'edited';`);
    for (const read of reads.slice(0, 3)) assert.match(JSON.stringify(await ok(read())), /"name":"x"/);
    assert.equal((await entries()).length, 3);

    await hook('beforeFind', pure('ctx.input.where = { n: 1 };'));
    await refused(root.get(path), 501, 'NOT_IMPLEMENTED');
    await hook('beforeFind', pure("throw 'Closed';"), { priority: 1 });
    for (const read of [...reads, () => root.post(`${path}/x/clone`, { name: 'copy' })]) await thrown(read());
  });

  test('a record that a beforeFind hook refuses is not shown by expanding a link to it', async () => {
    const { object, hook } = await prepare();
    await create(root, object, { id: 'x', name: 'confidential' });
    const referrer = await newObject(root, { link: lookup(object) });
    await create(root, referrer, { link: 'x' });
    await hook('beforeFind', pure("throw 'Closed';"));
    const { status, text } = await root.get(`/data/${referrer}?expand=link`);
    assert.ok([200, 400].includes(status), text);
    assert.doesNotMatch(text, /confidential/);
  });

  test('hooks that trigger each other stop at a depth of 8, or of 16 if they are asynchronous', async () => {
    const countDown = `if (ctx.input.n > 1) await ${self}.insert({ n: ctx.input.n - 1 });`;
    const { object, path, hook } = await prepare();
    await hook('afterInsert', countDown);
    assert.match((await thrown(root.post(path, { n: 9 }))).body.error, /depth limit of 8/);
    await create(root, object, { n: 8 });
    assert.equal((await query(root, object)).length, 8);

    const later = await prepare();
    const name = await later.hook('afterInsert', countDown, { async: true });
    await create(root, later.object, { n: 100 });
    await cluster.servers[0].child.printed(new RegExp(`depth limit of 16: .*${name} -> .*${name}`), 'stderr');
    assert.equal((await query(root, later.object)).length, 17);
  });

  test('a hook sees summaries that are up to date', async () => {
    const [parent, child] = [unique('t'), unique('t')];
    await ok(saveObject(root, child, { n: 'number', link: lookup(parent) }));
    await ok(saveObject(root, parent, { total: summary(child, 'sum', 'n') }));
    const { note, entries } = await newJournal(root);
    await create(root, parent, { id: 'p' });
    const total = `(await ctx.api.object('${parent}').findOne({ where: { id: 'p' } })).total`;
    await newHook(root, child, 'afterInsert afterUpdate afterDelete', note(total));
    await createMany(root, child, [
      { id: 'a', n: 1, link: 'p' },
      { n: 2, link: 'p' },
    ]);
    await ok(importFile(root, child, 'n,link\n4,p'));
    await ok(root.patch(`/data/${child}/a`, { n: 2 }));
    await ok(root.delete(`/data/${child}/a`));
    assert.deepEqual(await entries(), ['1', '3', '6', '7', '8']);

    await newHook(root, parent, 'beforeUpdate', `await ctx.api.object('${child}').insert({ n: 3, link: 'p' });`);
    assert.equal((await ok(root.patch(`/data/${parent}/p`, {}))).record.total, 9);
  });

  test("ctx.api ignores an object's switches, but not the caller's sharing and field rules", async () => {
    const { object, hook } = await prepare();
    const inner = await newObject(
      root,
      { name: 'text', note: 'text' },
      { sharingModel: 'private', enable: { apiEnabled: false } },
    );
    await allow(root, user, { [object]: crud, [inner]: crud }, { fields: { [`${inner}.note`]: { readable: false } } });
    await hook(
      'beforeInsert',
      `const inner = ctx.api.object('${inner}');
      await inner.insert({ name: ctx.user.email });
      ctx.input.name = JSON.stringify((await inner.find()).map((row) => [row.name, 'note' in row]));`,
    );
    assert.deepEqual(JSON.parse((await create(root, object, {})).name), [[root.email, true]]);
    assert.deepEqual(JSON.parse((await create(user, object, {})).name), [[user.email, false]]);
  });

  test("concurrent updates each see the last one's result in `previous`", async () => {
    const { object, path, hook } = await prepare();
    await create(root, object, { id: 'x', n: 0 });
    await hook('beforeUpdate', pure('ctx.input.n = ctx.previous.n + 1;'));
    await atOnce(20, () => ok(root.patch(`${path}/x`, {})));
    assert.deepEqual(await valuesOf(root, object, 'n'), { x: 20 });
  });
});
