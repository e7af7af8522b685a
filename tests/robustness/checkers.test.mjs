// Each checker on small made-up histories. A case is a title, its lines, and the violations that must be found.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { availability } from './availability.mjs';
import { check } from './check/index.mjs';
import { analyse } from './check/timelines.mjs';

const run = { type: 'run', initial: { k: 'a', entry: 'v0' }, kinds: [], faults: [] };
const op = (start, end, fields) => ({
  type: 'op',
  op: 'get',
  replica: 0,
  start,
  end,
  outcome: 'ok',
  status: 200,
  ...fields,
});
const read = (start, end, saw) => op(start, end, { reads: 'k', saw });
const write = (start, end, tag, outcome = 'ok', rest = {}) => op(start, end, { writes: 'k', tag, outcome, ...rest });
const closed = (start, end, rest) => op(start, end, { outcome: 'unavailable', status: 503, retryAfter: '1', ...rest });
const fault = (name, start, end, rest) => ({ type: 'fault', fault: name, replicas: [0], start, end, ...rest });
const outage = (start, end) => fault('cut', start, end, { outage: { start, end, back: end } });

/** A row is `[key, tag, value]`, or a word that is both the tag and the value of a write to `k`. */
const rowsOf = (rows) => rows.map((row, order) => [order, ...(Array.isArray(row) ? row : ['k', row, row])]);
const ledger = (...rows) => ({ type: 'ledger', rows: rowsOf(rows) });
const rewind = (before, after) => ({
  ...{ type: 'rewind', keptAsOf: 10, start: 20, end: 30 },
  ...{ before: rowsOf(before), after: rowsOf(after) },
});

function cases(promise, table) {
  describe(promise, () => {
    for (const [title, lines, ...wanted] of table) {
      test(title, () => {
        const found = check(analyse(lines[0]?.type === 'run' ? lines : [run, ...lines]))[promise].violations;
        assert.equal(found.length, wanted.length, found.map(({ text }) => text).join());
        wanted.forEach((pattern, index) => assert.match(found[index].text, pattern));
      });
    }
  });
}

const lost = [write(11, 12, 'b'), rewind(['b'], [])];
cases('Fresh', [
  ['either side of a write that overlaps', [write(1, 9, 'b'), read(2, 3, 'a'), read(4, 5, 'b'), ledger('b')]],
  ['an old value after the acknowledgement', [write(1, 2, 'b'), read(3, 4, 'a'), ledger('b')], /seen as a, where b/],
  ['an old value after a new one was shown', [write(1, 9, 'b'), read(2, 3, 'b'), read(4, 5, 'a'), ledger('b')], /as a/],
  ['reads that overlap disagree', [write(1, 9, 'b'), read(2, 5, 'b'), read(4, 6, 'a'), ledger('b')]],
  ['a value from the future', [read(1, 2, 'b'), write(3, 4, 'b'), ledger('b')], /seen as b/],
  ['a value that was never committed', [write(1, 2, 'b', 'unknown'), read(3, 4, 'b'), ledger()], /seen as b/],
  [
    'an unknown write that lands after a later one',
    [write(1, 2, 'b', 'unknown'), write(3, 4, 'c'), read(5, 6, 'c'), read(7, 8, 'b'), ledger('c', 'b')],
  ],
  ['either side of a rewind that overlaps', [...lost, read(21, 22, 'a'), read(23, 24, 'b'), read(31, 32, 'a')]],
  ['a discarded value after the rewind', [...lost, read(31, 32, 'b')], /seen as b, where a/],
  ['a rewind excuses nothing before it', [...lost, read(13, 14, 'a')], /seen as a, where b/],
  ['a rewind excuses nothing that it kept', [write(1, 2, 'b'), rewind(['b'], ['b']), read(31, 32, 'a')], /as a/],
  ['a write that wrongly found nothing to do', [write(1, 2, 'b', 'ok', { orAlready: 'b' }), ledger()], /as b/],
]);

const [v1, under] = [['entry', 'v1', 'v1'], (stamp) => [`entry/${stamp}`, 'begin', stamp]];
cases('Fenced', [
  ['creates on both sides of a change', [ledger(under('v0'), v1, under('v1'))]],
  ['a create that commits late', [ledger(v1, under('v0'))], /checked under v0, and committed under v1/],
  ['a definition that a rewind took back', [rewind([v1], []), ledger(under('v0'))]],
  ['a create under a discarded definition', [rewind([v1], []), ledger(under('v1'))], /checked under v1/],
  ['a definition that a rewind kept', [rewind([v1], [v1]), ledger(v1, under('v0'))], /checked under v0/],
]);

const warm = [{ type: 'calm', start: 0, end: 1000 }, op(1, 2, { rounds: 3 })];
cases('One round trip', [
  ['within the budgets', [...warm, op(3, 4, { rounds: 1 }), op(3, 4, { op: 'update', rounds: 2 })]],
  ['a second round', [...warm, op(3, 4, { op: 'create', rounds: 2 })], /create took 2/],
  ['a third round', [...warm, op(3, 4, { op: 'delete', rounds: 3 })], /delete took 3/],
  ['a group that met a lock', [...warm, op(3, 60, { op: 'create', rounds: 2 })]],
  ['a stale neighbour', [...warm, op(3, 5, { op: 'create', rounds: 2 }), op(4, 6, { op: 'write by a grant' })]],
  ['sent again twice', [...warm, op(3, 60, { op: 'create', rounds: 3 })], /create took 3/],
  ['a slow read has no group', [...warm, op(3, 60, { rounds: 2 })], /get took 2/],
  ['no count', [...warm, op(3, 4)], /took undefined/],
  ['a replica that is not warm', [...warm, op(3, 4, { replica: 1, rounds: 2 })]],
  ['a stall', [...warm, op(3, 600, { rounds: 2 })]],
  ['past the calm', [...warm, op(900, 901, { rounds: 1 }), op(999, 1001, { rounds: 2 })]],
]);

cases('Closed on failure', [
  ['503 within, and answers at the edges', [outage(10, 20), op(9, 11), closed(12, 13), op(19, 21)]],
  ['another replica answers', [outage(10, 20), op(12, 13, { replica: 1 })]],
  ['an answer', [outage(10, 20), op(12, 13)], /200 during the outage/],
  ['a refusal', [outage(10, 20), op(12, 13, { status: 401 })], /401 during the outage/],
  ['a watch', [outage(10, 20), { ...op(12, 25), type: 'watch', opened: 13, from: {}, messages: [] }], /watch got 200/],
  ['no Retry-After', [closed(1, 2, { retryAfter: undefined })], /Retry-After/],
  ['a 500', [op(1, 2, { outcome: 'wrong', status: 500 })], /got 500/],
  ['no reply from a killed replica', [fault('kill', 2, 9), op(1, 3, { outcome: 'silent', status: undefined })]],
  ['no reply from a live one', [op(1, 3, { outcome: 'silent', status: undefined })], /no reply/],
]);

cases('Nothing lost or doubled', [
  ['unknown writes may go either way', [write(1, 2, 'b', 'unknown'), write(3, 4, 'c', 'silent'), ledger('c')]],
  ['lost', [write(1, 2, 'b'), ledger()], /acknowledged, and lost/],
  ['twice', [write(1, 2, 'b'), ledger('b', 'b')], /applied 2 times/],
  ['twice, with an unknown outcome', [write(1, 2, 'b', 'unknown'), ledger('b', 'b')], /applied 2 times/],
  ['twice, on both sides of a rewind', [...lost, ledger('c', 'b'), write(1, 2, 'c')], /applied 2 times/],
  ['applied after a plain 503', [write(1, 2, 'b', 'unavailable'), ledger('b')], /unavailable, and yet applied/],
  ['applied after a refusal', [write(1, 2, 'b', 'refused'), ledger('b')], /refused, and yet applied/],
  ['from nowhere', [ledger('b')], /nobody/],
  ['discarded by a rewind', lost],
  ['lost under cover of a rewind', [write(11, 12, 'b'), rewind([], [])], /acknowledged, and lost/],
  ['older than the copy', [write(1, 2, 'b'), rewind(['b'], [])], /before the copy/],
  ['kept by a rewind, and then gone', [write(1, 2, 'b'), rewind(['b'], ['b']), ledger()], /without a rewind/],
]);

// An event is named by its id: `2.b` is the second, and `3.draft` is a draft.
const event = (id) => ['event', id.slice(2), `${id[0]} ${id.endsWith('draft') ? 'draft' : 'active'} doc n update h`];
const at = (id) => ({ id, seq: Number(id[0]) });
const change = (id, text = 'doc n update h') => ({ ...at(id), at: 50, change: text });
const bookmark = (id) => ({ ...at(id), at: 50 });
const stream = (from, messages, rest) => ({
  ...{ type: 'watch', watcher: 0, replica: 0, start: 40, opened: 41, end: 60, status: 200, hasLeft: true },
  ...{ from: from ? at(from) : { seq: 0 }, messages, ...rest },
});
const events = ledger(...['1.a', '2.b', '3.draft', '4.d'].map(event));
const forked = [rewind(['1.a', '2.lost'].map(event), [event('1.a')]), events];
const [a, b, d] = ['1.a', '2.b', '4.d'].map((id) => change(id));
const done = stream('2.b', [d]);
cases('Watchable', [
  ['resumed elsewhere', [events, stream(null, [a, b, bookmark('3.draft')]), stream('3.draft', [d], { replica: 1 })]],
  ['a filter passes over the rest', [events, stream(null, [bookmark('4.d')], { filter: 'view' })]],
  ['a gap', [events, stream(null, [a, d])], /2.b was skipped/],
  ['a gap on resuming', [events, stream('1.a', [d])], /2.b was skipped/],
  ['a bookmark too soon', [events, stream('2.b', [bookmark('4.d')])], /4.d was skipped/],
  ['a duplicate', [events, stream('2.b', [b, d])], /2.b came again/],
  ['a draft', [events, stream('2.b', [change('3.draft'), d])], /is a draft/],
  ['other content', [events, stream('2.b', [change('4.d', 'doc n delete')])], /differs/],
  ['an invented event', [events, stream('2.b', [change('4.x')])], /not in the database/],
  ['never the last event', [events, stream(null, [a, b])], /ended at 2, short of 4/],
  ['no bookmark', [events, stream('2.b', [d], { end: 20_000 })], /no bookmark/],
  ['a silent end', [events, stream('2.b', [d], { hasLeft: false })], /without a word/],
  ['410 after a rewind', [...forked, stream('2.lost', [], { status: 410 }), done]],
  ['410 for a kept cursor', [...forked, stream('1.a', [], { status: 410 }), done], /got 410/],
  ['gone without a rewind', [events, stream('2.b', [d], { error: 'WATCH_CURSOR_GONE' })], /for no reason/],
  ['a discarded cursor', [...forked, stream('2.lost', []), done], /was accepted/],
  ['a discarded event', [...forked, stream('1.a', [change('2.lost')]), done], /had been discarded/],
  ['from one branch to another', [...forked, stream('2.lost', [d], { start: 15 })], /not of the same history/],
]);

// The tag of a write is `c1` or `c2`, and both are to one record.
const cause = (tag, outcome = 'ok', rest = {}) =>
  write(1, 2, tag, outcome, { writes: 'cause', steps: ['updated'], ...rest });
const effect = (tag, step = 'updated') => ['effect', tag, step];
const [c1, c2] = ['c1', 'c2'].map((tag) => ['cause', tag, 'record']);
const [e1, e2] = ['c1', 'c2'].map((tag) => effect(tag));
const [tick, due] = ['tick', 'due'].map((key) => [key, 'id', null]);
const drained = (...left) => ({ type: 'drain', left });
const caller = (tag) => cause(tag, 'ok', { steps: ['paused'], calls: true });
const paused = effect('c1', 'paused');
const call = (tag, key) => ({ type: 'call', at: 5, tag, key });
cases('Never lost', [
  ['a write and its effect', [cause('c1'), drained(), ledger(c1, e1)]],
  ['a write without its effect', [cause('c1'), drained(), ledger(c1)], /c1 was never updated/],
  [
    'a run that stops halfway',
    [cause('c1', 'ok', { steps: ['updated', 'woken'] }), drained(), ledger(c1, e1)],
    /woken/,
  ],
  ['unknown, and not there', [cause('c1', 'unknown'), drained(), ledger()]],
  ['unknown, and there alone', [cause('c1', 'unknown'), drained(), ledger(c1)], /never updated/],
  ['discarded with its effect', [cause('c1'), rewind([c1, e1], []), drained(), ledger()]],
  ['an effect that is discarded and redone', [cause('c1'), rewind([c1, e1], [c1]), drained(), ledger(c1, e1)]],
  ['one that is not redone', [cause('c1'), rewind([c1, e1], [c1]), drained(), ledger(c1)], /never updated/],
  ['a call that arrives', [caller('c1'), call('c1', 'k'), drained(), ledger(c1, paused)]],
  ['a call that does not', [caller('c1'), drained(), ledger(c1, paused)], /never arrived/],
  ['a task is left', [drained('the dead hook task')], /did not drain: there is the dead hook task/],
  ['a due time without its run', [drained(), ledger(due, tick, due)], /2 due times had only 1/],
  ['a run that was cut short', [cause('c1'), ledger(c1)]],
]);

const twoKeys = [caller('c1'), call('c1', 'k'), call('c1', 'other')];
cases('Once', [
  ['writes and their effects', [cause('c1'), cause('c2', 'unknown'), ledger(c1, c2, e1, e2, tick, due)]],
  ['an effect twice', [cause('c1'), ledger(c1, e1, e1)], /c1 was updated 2 times/],
  ['again after a rewind that discarded it', [cause('c1'), rewind([c1, e1], [c1]), ledger(c1, e1)]],
  ['again after one that kept it', [cause('c1'), rewind([c1, e1], [c1, e1]), ledger(c1, e1, e1)], /2 times/],
  ['twice before a rewind', [cause('c1'), rewind([c1, e1, e1], []), ledger()], /2 times/],
  ['of a refused write', [cause('c1', 'refused'), ledger(e1)], /without its write/],
  ['of an unknown write that is not there', [cause('c1', 'unknown'), ledger(e1)], /without its write/],
  ['of a write that was discarded', [cause('c1'), rewind([c1], []), ledger(e1)], /without its write/],
  ['of no write', [ledger(e1)], /without its write/],
  ['of another flow', [cause('c1'), ledger(c1, e1, paused)], /paused without its write/],
  ['out of order', [cause('c1'), cause('c2'), ledger(c1, c2, e2, e1)], /c2 went ahead of that for c1/],
  ['other records in any order', [cause('c1'), cause('c2'), ledger(c1, ['cause', 'c2', 'other'], e2, e1)]],
  ['a due time twice', [ledger(tick, due, tick)], /1 due times had 2 runs/],
  ['a call again under its key', [caller('c1'), call('c1', 'k'), call('c1', 'k'), ledger(c1, paused)]],
  ['under another', [...twoKeys, ledger(c1, paused)], /under 2 keys/],
  ['under another once its run was discarded', [...twoKeys, rewind([c1, paused], [c1]), ledger(c1, paused)]],
  ['under none', [caller('c1'), call('c1'), ledger(c1, paused)], /had no key/],
  [
    'one key for two',
    [caller('c1'), caller('c2'), call('c1', 'k'), call('c2', 'k'), ledger(c1, c2)],
    /different calls/,
  ],
  ['a call for a write that is not there', [cause('c1', 'refused'), call('c1', 'k')], /call was made/],
]);

describe('Coverage', () => {
  const findings = (plan, ...lines) =>
    check(analyse([{ ...run, ...plan }, ...lines]))
      .Coverage.violations.map(({ text }) => text)
      .join('\n');
  const table = [
    [/'get' never succeeded/, { kinds: ['get'] }, closed(1, 2), op(1, 2)],
    [/'delay' never had an effect/, { faults: ['delay'] }, fault('delay', 1, 2, { hits: 0 }), fault('delay', 1, 2)],
    [/'answers held against the ledger' is 0/, {}, op(1, 2), read(1, 2, 'a')],
    [/'requests within an outage, all 503' is 0/, { faults: ['cut'] }, outage(1, 4), closed(2, 3)],
  ];
  for (const [finding, plan, empty, remedy] of table) {
    test(finding.source, () => {
      assert.match(findings(plan, empty), finding);
      assert.doesNotMatch(findings(plan, empty, remedy), finding);
    });
  }
  test('a run that was cut short', () => assert.match(findings({}, { type: 'abort', text: 'why' }), /cut short: why/));
});

test('waits count from the start of an outage, and recoveries to the first answer to a new request', () => {
  const lines = [outage(10, 20), op(1, 2), closed(8, 13), op(15, 22), closed(21, 23), op(24, 29), op(25, 27)];
  assert.deepEqual(availability(analyse(lines)), { waits: [3, 5], recoveries: [7] });
});
