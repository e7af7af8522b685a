// Queries where the reference has a quirk; tokens; round trips; large replies.
import assert from 'node:assert/strict';
import { before, test } from 'node:test';

import { create, newObject, ok, query, refused, saveObject } from '../../support/api.mjs';
import { onEachStore, startCluster, useCluster } from '../../support/cluster.mjs';
import { createMany, exportFile, lookup, optionsOf, times } from '../../support/records.mjs';

const dayMs = 86_400_000;
const count = { function: 'count', alias: 'n' };
const of = (name, field) => ({ aggregations: [{ function: name, field, alias: 'x' }] });
const inFirm = (inner) => ({ expand: { firm: { object: 'firm', ...inner } } });

// A query is a URL's parameters, or a body.
const refusals = {
  INVALID_REQUEST: ['top=abc', 'top=', 'top=-1', 'skip=-1', 'top=1.5', 'top=1&$top=2', 'search=a%00'],
  VALIDATION_FAILED: [{ limit: -1 }, { offset: -1 }, { cursor: 'x' }, { distinct: true }],
  INVALID_FILTER: [
    'amount=abc',
    'flag=maybe',
    { where: { amount: { $in: [1, 'x'] } } },
    { where: { amount: { $gt: { $field: 'name' } } } },
    { where: { day: '2024-02-30' } },
    ...['day', 'flag', 'extra'].map((field) => ({ where: { [field]: { $contains: '1' } } })),
    { where: { name: { $like: 'a\\' } } },
  ],
  INVALID_SORT: ['sort=extra', 'sort=tags', { groupBy: ['name'], orderBy: [{ field: 'amount' }] }],
  INVALID_FIELD: [
    'expand=firm.parent',
    'cursor=x',
    'distinct=true',
    { groupBy: ['extra'] },
    { groupBy: ['tags'] },
    { groupBy: [{ field: 'name', dateGranularity: 'day' }] },
    of('sum', 'name'),
    of('avg', 'day'),
    of('max', 'tags'),
    { aggregations: [count], having: { nobody: 1 } },
    inFirm({ fields: ['nobody'] }),
    inFirm({ where: { nobody: 1 } }),
    inFirm({ expand: { nobody: { object: 'firm' } } }),
  ],
  INVALID_QUERY: ['groupBy=name', { having: { name: 'x' } }, { aggregations: [count, count] }],
  FILTER_TOKEN_UNKNOWN: ['{x}', '${last_decade_end}', '{1_fortnight_ago}'].map((name) => ({ where: { name } })),
};

const findings = [
  ['flag=true', 'a'],
  ['flag=false', 'b'],
  ['search=café', 'a'],
  ['search={x}', 'b'],
  ['search={today}', ''],
  [{ where: { name: { $icontains: 'café' } } }, 'a'],
  [{ where: { name: { $icontains: 'cafe' } } }, ''],
  [{ where: { name: '{"a":1}' } }, 'c'],
  [{ where: { tags: { $contains: 'red' } } }, 'a'],
  [{ where: { tags: { $notContains: 'red' } } }, 'bc'],
  [{ where: ['amount', '>', 2] }, 'b'],
];

const pages = [
  ['top=0', 0, 3, true],
  ['skip=1', 2, 3, false],
  ['search={&top=1', 1, 2, true],
  ['search={&top=2', 2, 2, false],
  ['top=3&count=false', 3, undefined, false],
  ['top=2&count=false', 2, undefined, true],
];

/** The day that each token stands for. */
function dayTokens(now) {
  const [year, month, date] = [now.getUTCFullYear(), now.getUTCMonth(), now.getUTCDate()];
  const day = (...parts) => new Date(Date.UTC(year, ...parts)).toISOString().slice(0, 10);
  const tokens = { today: day(month, date), yesterday: day(month, date - 1), tomorrow: day(month, date + 1) };
  const starts = {
    week: (step) => [month, date - ((now.getUTCDay() + 6) % 7) + 7 * step],
    month: (step) => [month + step, 1],
    quarter: (step) => [month - (month % 3) + 3 * step, 1],
    year: (step) => [12 * step, 1],
  };
  for (const [period, start] of Object.entries(starts)) {
    for (const [prefix, step] of Object.entries({ '': 0, current_: 0, last_: -1, next_: 1 })) {
      const [nextMonth, nextDate] = start(step + 1);
      tokens[`${prefix}${period}_start`] = day(...start(step));
      tokens[`${prefix}${period}_end`] = day(nextMonth, nextDate - 1);
    }
  }
  const monthsOn = (step) => [day(month + step, date), day(month + step + 1, 0)].sort()[0];
  const moves = {
    day: (step) => day(month, date + step),
    week: (step) => day(month, date + 7 * step),
    month: monthsOn,
    year: (step) => monthsOn(12 * step),
  };
  for (const [unit, move] of Object.entries(moves)) {
    for (const steps of [0, 1, 10, 14]) {
      const span = `${steps}_${unit}${steps === 1 ? '' : 's'}`;
      Object.assign(tokens, { [`${span}_ago`]: move(-steps), [`${span}_from_now`]: move(steps) });
    }
  }
  return tokens;
}

onEachStore((store) => {
  const cluster = useCluster(store);
  const send = (asked, object = 'item') =>
    typeof asked === 'string'
      ? cluster.root.get(`/data/${object}?${asked}`)
      : cluster.root.post(`/data/${object}/query`, asked);
  const found = async (...asked) =>
    (await ok(send(...asked))).records
      .map(({ id }) => id)
      .sort()
      .join('');

  before(async () => {
    const { root } = cluster;
    await ok(
      saveObject(root, 'firm', { name: 'text', parent: lookup('firm'), peers: lookup('firm', { multiple: true }) }),
    );
    const tags = { type: 'multiselect', options: optionsOf({ red: 'Red', dark_red: 'Dark red' }) };
    const plain = { name: 'text', amount: 'number', flag: 'boolean', day: 'date', extra: 'json' };
    await ok(saveObject(root, 'item', { ...plain, tags, firm: lookup('firm') }));
    await createMany(root, 'firm', [{ id: 'top' }, { id: 'low', parent: 'top', peers: ['top'] }]);
    await createMany(root, 'item', [
      { id: 'a', name: 'CAFÉ', amount: 1.1, flag: true, tags: ['red'], firm: 'low' },
      { id: 'b', name: '{x}', amount: 2.2, flag: false, tags: ['dark_red'], firm: 'low' },
      { id: 'c', name: '{"a":1}' },
    ]);
  });

  for (const [code, queries] of Object.entries(refusals)) {
    test(`what cannot be applied is 400 ${code}`, async () => {
      for (const asked of queries) {
        const { status, body } = await send(asked);
        assert.deepEqual({ asked, status, code: body.code }, { asked, status: 400, code });
      }
    });
  }

  test('booleans, case, braces and members are read as they are meant', async () => {
    for (const [asked, ids] of findings) assert.equal(await found(asked), ids, JSON.stringify(asked));
  });

  test('a search with no field to search matches nothing', async () => {
    const name = await newObject(cluster.root, { amount: 'number' });
    await create(cluster.root, name, { amount: 1 });
    assert.equal(await found('search=1', name), '');
  });

  test('total and hasMore are exact', async () => {
    for (const [asked, ...expected] of pages) {
      const { records, total, hasMore } = await ok(send(asked));
      assert.deepEqual([records.length, total, hasMore], expected, asked);
    }
  });

  test('a get by id takes $select, and an unknown field there is 400', async () => {
    assert.deepEqual((await ok(cluster.root.get('/data/item/a?$select=amount'))).record, { amount: 1.1 });
    for (const key of ['select', 'expand'])
      await refused(cluster.root.get(`/data/item/a?${key}=nobody`), 400, 'INVALID_FIELD');
  });

  test('aggregates are exact numbers, and heed search, order, offset and null in having', async () => {
    const base = { groupBy: ['firm'], aggregations: [count, { function: 'max', field: 'amount', alias: 'most' }] };
    const [low, none] = [
      { firm: 'low', n: 2, most: 2.2 },
      { firm: null, n: 1, most: null },
    ];
    for (const [rest, groups] of [
      [{ having: { n: { $in: [2] } } }, [low]],
      [{ having: { most: { $lt: 1 } } }, []],
      [{ having: { most: null } }, [none]],
      [{ orderBy: [{ field: 'n' }] }, [none, low]],
      [{ offset: 1 }, [none]],
      [{ search: '"a"' }, [none]],
      [{ groupBy: [], ...of('sum', 'amount') }, [{ x: 3.3 }]],
    ]) {
      assert.deepEqual(await query(cluster.root, 'item', { ...base, ...rest }), groups, JSON.stringify(rest));
    }
  });

  test('a sum of money keeps more digits than a double has', async () => {
    const name = await newObject(cluster.root, { cost: 'currency' });
    await createMany(cluster.root, name, [{ cost: 9e15 }, { cost: 0.1 }, { cost: 0.2 }]);
    assert.match((await send(of('sum', 'cost'), name)).text, /"x":9000000000000000\.3}/);
  });

  test('every token for a day', async () => {
    const { root } = cluster;
    const now = new Date();
    const name = await newObject(root, { day: 'date' });
    const tokens = Object.entries(dayTokens(now));
    await createMany(
      root,
      name,
      tokens.map(([id, day]) => ({ id, day })),
    );
    for (const spell of [(token) => `{${token}}`, (token) => ({ $in: [`\${${token}}`] })]) {
      const missed = await found({ where: { $not: { $or: tokens.map(([id]) => ({ id, day: spell(id) })) } } }, name);
      const hasMidnightPassed = Math.floor(Date.now() / dayMs) > Math.floor(now / dayMs);
      assert.ok(missed === '' || hasMidnightPassed, missed);
    }
  });

  test('every token for an instant, and for the caller', async () => {
    const name = await newObject(cluster.root, { at: 'datetime' });
    const minutes = Object.entries({ a: -90, b: -30, c: 30, d: 90 });
    await createMany(
      cluster.root,
      name,
      minutes.map(([id, step]) => ({ id, at: new Date(Date.now() + step * 60_000) })),
    );
    for (const [where, ids] of [
      [{ at: { $lt: '{now}' } }, 'ab'],
      [{ at: { $between: ['{1_hour_ago}', '{1_minute_ago}'] } }, 'b'],
      [{ at: { $between: ['{100_minutes_ago}', '{45_minutes_from_now}'] } }, 'abc'],
      [{ at: { $between: ['{1_hour_from_now}', '{2_hours_from_now}'] } }, 'd'],
      [{ at: { $between: ['{yesterday}', '{tomorrow}'] } }, 'abcd'],
      [{ owner_id: '{current_user_id}', organization_id: '{current_org_id}' }, 'abcd'],
    ]) {
      assert.equal(await found({ where }, name), ids, JSON.stringify(where));
    }
  });

  test('a query or a bulk create takes one round, and a bulk update two', async () => {
    const { root } = cluster;
    const name = await newObject(root, {
      code: { type: 'text', unique: true },
      number: 'autonumber',
      firm: lookup('firm'),
    });
    const rows = times(200, (index) => ({ id: `r${index}`, code: `c${index}`, firm: 'top' }));
    const nested = { parent: { object: 'firm' }, peers: { object: 'firm', expand: { peers: { object: 'firm' } } } };
    await ok(send('top=1', name));
    for (const [path, body, rounds] of [
      ['item/query', { limit: 1, search: 'café', ...inFirm({ expand: nested }) }, 1],
      ['item/query', { limit: 1, groupBy: ['firm'], aggregations: [count] }, 1],
      [`${name}/createMany`, rows, 1],
      [`${name}/updateMany`, { records: rows.map(({ id }) => ({ id, data: { firm: 'low' } })) }, 2],
    ]) {
      const response = await root.post(`/data/${path}`, body, { 'x-os-debug-timing': '1' });
      assert.ok(!(await ok(response)).failed, path);
      assert.match(response.headers.get('server-timing'), new RegExp(`rounds;desc="${rounds}"`), path);
    }
  });

  test('a reply of megabytes arrives whole, unless it is over --max-reply', async (t) => {
    const { root, database } = cluster;
    const name = await newObject(root, { note: 'text', firms: lookup('firm', { multiple: true }) });
    const rows = times(1500, (index) => ({ id: `r${1000 + index}`, note: `${index}é"😀`.repeat(200), firms: ['top'] }));
    await createMany(root, name, rows);
    const asked = {
      fields: ['id', 'note', 'firms'],
      orderBy: [{ field: 'id' }],
      expand: { firms: { object: 'firm', fields: ['id'] } },
    };
    const records = rows.map((row) => ({ ...row, firms: [{ id: 'top' }] }));
    assert.deepEqual(await ok(send(asked, name)), { object: name, records, total: 1500, hasMore: false });

    const { root: bounded } = await startCluster(t, database, { 'max-reply': 1_500_000 });
    for (const { status, text } of [await bounded.get(`/data/${name}`), await exportFile(bounded, name)]) {
      assert.equal(status, 400);
      assert.match(text, /--max-reply/);
    }
    assert.equal((await query(bounded, name, { limit: 100 })).length, 100);
  });
});
