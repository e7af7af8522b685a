// Rules bind the changes that other writes cause, and see what is really stored.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { create, newObject, ok, query, refused, saveObject, tally, unique } from '../../support/api.mjs';
import { onEachStore, startCluster, useCluster } from '../../support/cluster.mjs';
import { atOnce } from '../../support/concurrency.mjs';
import { formula, newAction, newHook, pure, rule } from '../../support/logic.mjs';
import { importFile, lookup, summary } from '../../support/records.mjs';
import { helpdesk } from '../../support/server.mjs';

const broken = (call) => refused(call, 400, 'VALIDATION_FAILED');
const conditional = (when, then, otherwise) => rule(undefined, { type: 'conditional', when, then, otherwise });
const machine = (transitions) => rule(undefined, { type: 'state_machine', field: 'status', transitions });

onEachStore((store) => {
  const cluster = useCluster(store, { env: { LOCKSTEP_SECRET_KEY: 'ab'.repeat(32) } });

  /** An order that may cost 100, under a customer who may owe 150. */
  async function cappedOrder() {
    const { root } = cluster;
    const [customer, order, line] = ['customer', 'order', 'line'].map((name) => unique(name));
    await ok(
      saveObject(
        root,
        customer,
        { owed: summary(order, 'sum', 'total'), room: formula('150 - record.owed') },
        { validations: [rule('record.room < 0')] },
      ),
    );
    const fields = { customer: lookup(customer), total: summary(line, 'sum', 'amount'), note: 'text' };
    await ok(saveObject(root, order, fields));
    await ok(saveObject(root, line, { order: lookup(order), amount: 'number' }));
    const owner = await create(root, customer, {});
    const [first, second] = [
      await create(root, order, { customer: owner.id }),
      await create(root, order, { customer: owner.id }),
    ];
    // The orders break the second rule already, and it does not read their summaries.
    await ok(
      saveObject(root, order, fields, { validations: [rule('record.total > 100'), rule('record.note == null')] }),
    );
    const add = (amount, { id } = first) => root.post(`/data/${line}`, { order: id, amount });
    const totals = async () => (await query(root, order)).map(({ total }) => total);
    return { line, first, second, add, totals };
  }

  test("a parent's rules bind each write to its children, at every level", async () => {
    const { root } = cluster;
    const { line, first, second, add, totals } = await cappedOrder();
    const refund = await ok(add(-30), 201);
    const { id } = await ok(add(120), 201);
    await broken(add(11));
    await broken(root.patch(`/data/${line}/${id}`, { amount: 131 }));
    await broken(root.delete(`/data/${line}/${refund.id}`));
    await broken(root.patch(`/data/${line}/${id}`, { order: second.id }));
    await broken(
      root.post(
        `/data/${line}/createMany`,
        [6, 6].map((amount) => ({ order: first.id, amount })),
      ),
    );
    await broken(add(61, second));
    const caught = `try { await ctx.api.object('${line}').insert({ order: '${first.id}', amount: 11 }); } catch { return 'refused'; }`;
    assert.equal((await ok(root.post(await newAction(root, caught), {}))).data, 'refused');
    assert.deepEqual(await totals(), [90, 0]);

    const imported = await ok(
      importFile(root, line, `order,amount\n${[4, 20, 5].map((n) => `${first.id},${n}\n`).join('')}`),
    );
    assert.deepEqual([imported.created, imported.errors, await totals()], [2, 1, [99, 0]]);
  });

  test('children that arrive together cannot pass a cap', async () => {
    const { add, totals } = await cappedOrder();
    assert.deepEqual(tally(await atOnce(8, () => add(30))), { 201: 3, 400: 5 });
    assert.deepEqual(await totals(), [90, 0]);
  });

  const needs = {
    'a rule': (target) => [{ to: lookup(target) }, [rule('record.live && record.to == null')]],
    requiredWhen: (target) => [{ to: lookup(target, { requiredWhen: 'record.live' }) }, []],
    'a rule on a list': (target) => [
      { to: lookup(target, { multiple: true }) },
      [conditional('record.live', rule('size(record.to) == 0'))],
    ],
  };
  for (const [name, define] of Object.entries(needs)) {
    test(`a delete cannot clear a reference that ${name} needs`, async () => {
      const { root } = cluster;
      const target = await newObject(root, { name: 'text' });
      const [fields, validations] = define(target);
      const holder = await newObject(root, { ...fields, live: 'boolean' }, { validations });
      const { id } = await create(root, target, {});
      const held = await create(root, holder, { to: id, live: true });
      await broken(root.delete(`/data/${target}/${id}`));
      assert.deepEqual(await query(root, holder), [held]);
      await ok(root.patch(`/data/${holder}/${held.id}`, { live: false }));
      await ok(root.delete(`/data/${target}/${id}`));
    });
  }

  test('rules and conditions see a stored secret, and nothing shows it', async () => {
    const { root } = cluster;
    const validations = [rule('size(record.pin) != 4'), rule("record.note == 'fixed' && record.pin != previous.pin")];
    const object = await newObject(
      root,
      { pin: 'secret', note: 'text', seen: 'text', echo: formula('record.pin') },
      { validations },
    );
    await newHook(root, object, 'beforeUpdate', pure('ctx.input.seen = ctx.previous.pin;'), {
      condition: "record.pin == '1234'",
    });
    const path = `/data/${object}/${(await create(root, object, { pin: '1234' })).id}`;
    const { record } = await ok(root.patch(path, { note: 'fixed' }));
    assert.deepEqual([record.pin, record.seen, record.echo], Array(3).fill('••••••••'));
    await ok(root.patch(path, { pin: '1234' }));
    await broken(root.patch(path, { pin: '4321' }));
    await broken(root.patch(path, { note: 'free', pin: '12345' }));
  });

  test('next states come from machines inside conditionals too', async () => {
    const { root } = cluster;
    const [toB, toC] = [() => machine({ a: ['b'] }), () => machine({ a: ['c'] })];
    for (const [validations, next] of [
      [[conditional('record.big', toB())], ['b']],
      [[conditional('record.big', toB(), conditional('true', toC()))], ['b', 'c']],
      [
        [conditional('record.big', toB()), conditional('!record.big', toC())],
        ['b', 'c'],
      ],
      [
        [machine({ a: ['b', 'c', 'd'] }), conditional('record.big', toB(), toC())],
        ['b', 'c'],
      ],
      [[conditional('record.big', machine({ b: ['c'] }))], null],
    ]) {
      const object = await newObject(root, { status: 'text', big: 'boolean' }, { validations });
      assert.deepEqual((await ok(root.get(`/meta/object/${object}/state/status?from=a`))).next, next);
    }
  });

  test("the helpdesk's Solved at is set once, and cleared on reopening", async (t) => {
    const { root } = await startCluster(t, store, { artifact: helpdesk });
    const then = '2020-01-02T03:04:05.000Z';
    const ticket = await create(root, 'desk_ticket', { subject: 'Old', status: 'solved', solved_at: then });
    const after = async (values) => (await ok(root.patch(`/data/desk_ticket/${ticket.id}`, values))).record.solved_at;
    assert.deepEqual(
      [ticket.solved_at, await after({ status: 'solved', hours: 1 }), await after({ hours: 2 })],
      [then, then, then],
    );
    assert.equal(await after({ status: 'open', solved_at: then }), null);
    assert.ok((await after({ status: 'solved' })) > then);
  });
});
