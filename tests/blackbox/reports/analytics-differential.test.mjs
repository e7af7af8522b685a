// Random dataset queries by a user who sees some of the rows get the same answers from each store as from arrays.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { allow, policy } from '../../support/access.mjs';
import { ask, dataset, derived } from '../../support/analytics.mjs';
import { newUser, ok, saveObject } from '../../support/api.mjs';
import { onEachStore, startCluster } from '../../support/cluster.mjs';
import { buckets, compare, evaluate, exactSum } from '../../support/evaluator.mjs';
import { RandomData, schema } from '../../support/random-data.mjs';
import { Random, seedsOr } from '../../support/random.mjs';
import { createMany } from '../../support/records.mjs';

const queriesPerSeed = 200;
const lookups = ['firm', 'firm.parent', 'firm.parent.parent'];
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
const behind = (path, values) =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [`${path}.${name}`, value]));

// An item with the fields of its firms beside its own.
const fields = Object.assign({ ...schema.item }, ...lookups.map((path) => behind(path, schema.firm)));
const namesOf = (...types) =>
  Object.keys(fields).filter((name) => types.includes(fields[name].type) && !fields[name].multiple);
const numbers = namesOf('number', 'currency');
const ordered = [...numbers, ...namesOf('text', 'select', 'date', 'datetime', 'time')];
const groupable = [...ordered, ...namesOf('boolean', 'lookup')];

/** Gives a user, and the items that their policies leave them, with the firms that they may see. */
async function fill(root, data) {
  const rows = {};
  for (const [object, own] of Object.entries(schema)) {
    await ok(saveObject(root, object, own));
    rows[object] = data.records(object);
    await createMany(
      root,
      object,
      rows[object].map(({ id }) => ({ id })),
    );
    await ok(
      root.post(`/data/${object}/updateMany`, { records: rows[object].map(({ id, ...rest }) => ({ id, data: rest })) }),
    );
  }
  const user = await newUser(root);
  const rowLevelSecurity = [policy('item', 'select', 'low >= 0'), policy('firm', 'select', 'size > 0')];
  await allow(
    root,
    user,
    mapValues(schema, () => ({ allowRead: true })),
    { rowLevelSecurity },
  );
  const firmOf = (id) =>
    rows.firm.find((firm) => firm.id === id && firm.size > 0) ?? mapValues(schema.firm, () => null);
  const joined = (item) => lookups.reduce((row, path) => ({ ...row, ...behind(path, firmOf(row[path])) }), item);
  return { user, firmOf, items: rows.item.filter(({ low }) => low !== null && low >= 0).map(joined) };
}

function randomQuery(random, data) {
  const maybe = (make, probability = 0.4) => (random.chance(probability) ? make() : undefined);
  const timezone = maybe(() => random.pick(['Asia/Tokyo', 'America/St_Johns', 'Europe/London']), 0.3);
  const filter = () => {
    const made = data.filter(random.chance(0.3) ? schema.item : fields);
    const text = JSON.stringify(made);
    // The evaluator knows only UTC's days, and $field does not reach through a lookup.
    return (timezone && /"(at|seen)"/.test(text)) || (text.includes('$field') && text.includes('firm.'))
      ? filter()
      : made;
  };
  const aggregate = (name, among) => ({ aggregate: name, field: random.pick(among), filter: maybe(filter, 0.3) });
  const measures = {
    rows: { aggregate: 'count', filter: maybe(filter) },
    kinds: aggregate(random.pick(['count', 'count_distinct']), groupable),
    edge: aggregate(random.pick(['min', 'max']), ordered),
    mean: aggregate('avg', numbers),
    total: aggregate('sum', numbers),
    money: aggregate('sum', ['price']),
    each: derived('ratio', 'total', 'rows'),
    rest: derived('difference', 'money', 'kinds'),
  };
  const dimensions = random.some(0, 3, groupable);
  const shown = random.some(1, 4, Object.keys(measures));
  const order = random.some(0, 2, [...dimensions, ...shown]).map((name) => [name, random.pick(['asc', 'desc'])]);
  const comparison = dimensions.includes('due') ? undefined : maybe(() => ({ kind: 'previousYear' }), 0.2);
  const year = random.pick([2021, 2024]);
  return {
    source: dataset('item', {}, measures, { include: [lookups.at(-1)], filter: maybe(filter, 0.2) }),
    selection: {
      dimensions,
      measures: shown,
      runtimeFilter: maybe(filter),
      dateGranularity: maybe(() => random.pick(Object.keys(buckets)), 0.8),
      timezone,
      order: Object.fromEntries(order),
      limit: maybe(() => random.pick([0, 1, 3, 20])),
      offset: maybe(() => random.pick([1, 4]), 0.2),
      totals: maybe(() => ({ groupings: random.list(1, 2, () => random.some(0, 2, dimensions)) })),
      ...(comparison && {
        compareTo: comparison,
        timeDimensions: [{ dimension: 'due', dateRange: [`${year}-01-01`, `${year}-12-31`] }],
      }),
    },
  };
}

/** The groups of these items, with every measure. Each key is under its dimension's name. */
function groupsOf(items, dimensions, { source, selection }) {
  const { timezone: timeZone = 'UTC', dateGranularity = 'day', runtimeFilter = {} } = selection;
  const days = new Intl.DateTimeFormat('sv', { timeZone });
  const keyOf = (value, { type }) => {
    if (value === null || !type.startsWith('date')) return value;
    return buckets[dateGranularity](type === 'date' ? value : days.format(new Date(value)).padStart(10, '0'));
  };
  const records = items.map((item) => ({
    ...item,
    ...Object.fromEntries(dimensions.map((name) => [`key ${name}`, keyOf(item[name], fields[name])])),
  }));
  const groups = evaluate({ item: { fields, records } }, 'item', {
    where: { $and: [source.filter ?? {}, runtimeFilter] },
    groupBy: dimensions.map((name) => ({ field: `key ${name}`, alias: name })),
    aggregations: source.measures
      .filter((measure) => !measure.derived)
      .map(({ name, aggregate, ...rest }) => ({ function: aggregate, alias: name, ...rest })),
  }).records;
  return groups.map((group) => ({
    ...group,
    each: group.rows ? exactSum([group.total], group.rows) : null,
    rest: exactSum([group.money, -group.kinds]),
  }));
}

function comparedGroupsOf(items, dimensions, query) {
  if (!query.selection.compareTo) return groupsOf(items, dimensions, query);
  const year = Number(query.selection.timeDimensions[0].dateRange[0].slice(0, 4));
  const [now, before] = [year, year - 1].map((each) =>
    groupsOf(
      items.filter(({ due }) => due?.startsWith(each)),
      dimensions,
      query,
    ),
  );
  const [nothing] = groupsOf([], [], query);
  const identity = (group) => JSON.stringify(dimensions.map((name) => group[name]));
  const twin = (groups, group) => groups.find((other) => identity(other) === identity(group));
  return [...now, ...before.filter((group) => !twin(now, group)).map((group) => ({ ...group, ...nothing }))].map(
    (group) => {
      const earlier = twin(before, group) ?? nothing;
      return {
        ...group,
        ...Object.fromEntries(Object.keys(nothing).map((name) => [`${name}__compare`, earlier[name]])),
      };
    },
  );
}

function rowsOf({ items, firmOf }, dimensions, query, order = {}) {
  const labelOf = (group, name) => {
    if (fields[name]?.reference) return firmOf(group[name]).name;
    return fields[name]?.options?.find(({ value }) => value === group[name])?.label ?? group[name];
  };
  const groups = comparedGroupsOf(items, dimensions, query);
  const fieldOf = (name) => {
    const measure = query.source.measures.find((each) => each.name === name);
    return fields[measure?.field ?? name];
  };
  const labelFieldOf = (name) => (fields[name]?.reference || fields[name]?.options ? { type: 'text' } : fieldOf(name));
  const sortBy = (keyOf, field, direction) =>
    groups.sort((a, b) => {
      const [left, right] = [keyOf(a), keyOf(b)];
      return compare(left, right, field) * (direction === 'desc' && left !== null && right !== null ? -1 : 1);
    });
  for (const name of [...dimensions].reverse()) {
    sortBy((group) => group[name], fields[name]);
    if (fields[name].reference) sortBy((group) => labelOf(group, name), labelFieldOf(name));
  }
  for (const [name, direction] of Object.entries(order).reverse())
    sortBy((group) => labelOf(group, name), labelFieldOf(name), direction);
  const { measures, compareTo } = query.selection;
  const columns = [...dimensions, ...measures, ...(compareTo ? measures.map((name) => `${name}__compare`) : [])];
  return groups.map((group) => Object.fromEntries(columns.map((name) => [name, labelOf(group, name) || group[name]])));
}

onEachStore((store) => {
  for (const seed of seedsOr(1, 2)) {
    test(`seed ${seed}`, async (t) => {
      const { root } = await startCluster(t, store);
      const random = new Random(seed);
      const data = new RandomData(random);
      const world = await fill(root, data);
      let withGroups = 0;
      for (let index = 0; index < queriesPerSeed; index++) {
        const query = randomQuery(random, data);
        const { dimensions, order, offset = 0, limit = Infinity, totals } = query.selection;
        const expected = {
          rows: rowsOf(world, dimensions, query, order).slice(offset, offset + limit),
          totals: totals?.groupings.map((names) => ({ dimensions: names, rows: rowsOf(world, names, query) })),
        };
        if (expected.rows.length > 1) withGroups++;
        try {
          const reply = await ok(ask(world.user, query.source, query.selection));
          assert.deepEqual({ rows: reply.rows, totals: reply.totals }, expected);
        } catch (error) {
          assert.fail(`LOCKSTEP_TEST_SEEDS=${seed}, query ${index}: ${JSON.stringify(query)}\n${error.message}`);
        }
      }
      assert.ok(withGroups > queriesPerSeed / 4, `only ${withGroups} queries had several groups`);
    });
  }
});
