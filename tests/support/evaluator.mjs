// What a query should answer, worked out over plain arrays. A table is `{ fields, records }`.

export const operatorWords = {
  $eq: ['=', '==', 'eq', 'equals'],
  $ne: ['!=', '<>', 'ne', 'neq', 'not_equals'],
  $gt: ['>', 'gt', 'greater_than', 'after'],
  $gte: ['>=', 'gte', 'greater_than_or_equal', 'greaterorequal'],
  $lt: ['<', 'lt', 'less_than', 'before'],
  $lte: ['<=', 'lte', 'less_than_or_equal', 'lessorequal'],
  $in: ['in'],
  $nin: ['nin', 'not_in'],
  $between: ['between'],
  $contains: ['contains'],
  $notContains: ['not_contains'],
  $icontains: ['icontains'],
  $startsWith: ['starts_with'],
  $endsWith: ['ends_with'],
  $like: ['like'],
  $ilike: ['ilike'],
  $null: ['is_null', 'is_empty'],
  $exists: ['is_not_null', 'is_not_empty'],
};

const dayMs = 86_400_000;
const expandedLevels = 3;

const words = new Intl.Collator('en'); // English has the root order.

/** Null is the greatest value. Text goes by its UTF-8 bytes, after the collation if `field` holds words. */
export function compare(a, b, field) {
  if (a === null || b === null) return (a === null) - (b === null);
  if (typeof a !== 'string') return a - b;
  const isCollated = ['text', 'textarea', 'email'].includes(field?.type);
  return (isCollated && words.compare(a, b)) || Buffer.compare(Buffer.from(a), Buffer.from(b));
}

/** One character to one, and never from outside ASCII into it. */
function foldCharacter(character) {
  const folded = character.toUpperCase().toLowerCase();
  const isOne = [...folded].length === 1;
  return isOne && folded < '\x80' === character < '\x80' ? folded : character;
}

const fold = (text) => [...text].map(foldCharacter).join('');

const unstroked = { ø: 'o', ł: 'l', đ: 'd', ħ: 'h', ŧ: 't', ı: 'i' };

const searchForm = (text) =>
  fold(
    text
      .normalize('NFKD')
      .replace(/[\u0300-\u036f]/g, '')
      .normalize(),
  ).replace(/[øłđħŧı]/g, (letter) => unstroked[letter]);

function isLike(text, pattern) {
  const source = pattern.replace(/\\?./gsu, (part) => {
    return { '%': '.*', _: '.' }[part] ?? `\\u{${[...part].at(-1).codePointAt(0).toString(16)}}`;
  });
  return new RegExp(`^${source}$`, 'su').test(text);
}

/** An operand in the form that the field's values are read in. */
function asValue(type, operand, operator) {
  if (operand === null) return null;
  if (type === 'number' || type === 'currency') return Number(operand);
  if (type === 'date') return operand.slice(0, 10);
  if (type === 'time') return operand.padEnd(8, ':00');
  if (type !== 'datetime') return operand;
  const isWholeDay = operator === '$lte' && operand.length === 10;
  return new Date(Date.parse(operand) + (isWholeDay ? dayMs - 1 : 0)).toISOString();
}

const complements = { $ne: '$eq', $nin: '$in', $notContains: '$contains', $exists: '$null' };

const comparisons = { $eq: [0], $gt: [1], $gte: [0, 1], $lt: [-1], $lte: [-1, 0] };

const textTests = {
  $contains: (value, sought) => value.includes(sought), // Of a list, a whole member.
  $icontains: (value, sought) => fold(value).includes(fold(sought)),
  $startsWith: (value, sought) => value.startsWith(sought),
  $endsWith: (value, sought) => value.endsWith(sought),
  $like: isLike,
  $ilike: (value, pattern) => isLike(fold(value), fold(pattern)),
};

function holds(fields, record, name, operator, operand) {
  const value = record[name];
  const also = (...condition) => holds(fields, record, name, ...condition);
  if (operator in complements) return !also(complements[operator], operand);
  if (operator === '$null') return (value === null) === operand;
  if (operator === '$in') return operand.some((member) => also('$eq', member));
  if (operator === '$between') return also('$gte', operand[0]) && also('$lte', operand[1]);
  if (operator in textTests) return value !== null && typeof value !== 'number' && textTests[operator](value, operand);
  const other = operand?.$field ? record[operand.$field] : asValue(fields[name].type, operand, operator);
  if (value === null || other === null) return operator === '$eq' && value === other;
  return comparisons[operator].includes(Math.sign(compare(value, other, fields[name])));
}

function matchesArray(fields, record, node) {
  const [first, word, operand] = node;
  const matchesNode = (child) => matchesArray(fields, record, child);
  if (typeof first !== 'string') return node.every(matchesNode);
  if (typeof word !== 'string') return node.slice(1)[/^or$/i.test(first) ? 'some' : 'every'](matchesNode);
  const plain = (text) => text.toLowerCase().replaceAll('_', '');
  const operator = Object.keys(operatorWords).find((key) => operatorWords[key].map(plain).includes(plain(word)));
  return holds(fields, record, first, operator, ['$null', '$exists'].includes(operator) || operand);
}

function matches(fields, record, filter = {}) {
  if (Array.isArray(filter)) return matchesArray(fields, record, filter);
  const matchesChild = (child) => matches(fields, record, child);
  return Object.entries(filter).every(([key, operand]) => {
    if (key === '$and') return operand.every(matchesChild);
    if (key === '$or') return operand.some(matchesChild);
    if (key === '$not') return !matchesChild(operand);
    const conditions = operand !== null && typeof operand === 'object' ? operand : { $eq: operand };
    return Object.entries(conditions).every((condition) => holds(fields, record, key, ...condition));
  });
}

export const searchedIn = (fields) =>
  Object.keys(fields).filter((name) => ['text', 'textarea', 'select'].includes(fields[name].type));

function isFound(fields, record, { search = '', searchFields = searchedIn(fields) }) {
  const occurs = (text, word) => text !== null && searchForm(text).includes(searchForm(word));
  const hasWord = (name, word) => {
    const labelled = (fields[name].options ?? []).filter(({ label }) => occurs(label, word));
    if (labelled.length > 0) return labelled.some(({ value }) => value === record[name]);
    return occurs(record[name], word);
  };
  return (search.match(/\S+/g) ?? []).every((word) => searchFields.some((name) => hasWord(name, word)));
}

function shown(tables, object, record, { fields, expand = {} }, level = 0) {
  const expanded = (name) => {
    if (!(name in expand) || level === expandedLevels) return record[name];
    const { reference } = tables[object].fields[name];
    const related = (id) => {
      const target = tables[reference].records.find((candidate) => candidate.id === id);
      const isShown = target && matches(tables[reference].fields, target, expand[name].where);
      return isShown ? shown(tables, reference, target, expand[name], level + 1) : id;
    };
    return Array.isArray(record[name]) ? record[name].map(related) : related(record[name]);
  };
  return Object.fromEntries((fields ?? Object.keys(record)).map((name) => [name, expanded(name)]));
}

function isoWeek(day) {
  const weekday = (new Date(day).getUTCDay() + 6) % 7;
  const thursday = new Date(Date.parse(day) + (3 - weekday) * dayMs);
  const year = thursday.toISOString().slice(0, 4);
  return `${year}-W${String(1 + Math.floor((thursday - Date.parse(year)) / (7 * dayMs))).padStart(2, '0')}`;
}

export const buckets = {
  day: (day) => day,
  week: isoWeek,
  month: (day) => day.slice(0, 7),
  quarter: (day) => `${day.slice(0, 4)}-Q${Math.ceil(day.slice(5, 7) / 3)}`,
  year: (day) => day.slice(0, 4),
};

/** The double nearest to the exact decimal sum, divided by `divisor`. */
export function exactSum(numbers, divisor = 1) {
  const places = 80;
  const scaled = (number) => {
    const [, whole, decimals, exponent] = number.toExponential().match(/^(-?\d)\.?(\d*)e(.+)$/);
    return BigInt(whole + decimals) * 10n ** BigInt(places + Number(exponent) - decimals.length);
  };
  return Number(`${numbers.reduce((sum, number) => sum + scaled(number), 0n) / BigInt(divisor)}e-${places}`);
}

const functions = {
  count: (values) => values.length,
  count_distinct: (values) => new Set(values).size,
  sum: (values) => exactSum(values),
  avg: (values) => (values.length > 0 ? exactSum(values, values.length) : null),
  min: (values, field) => values.sort((a, b) => compare(a, b, field)).at(0) ?? null,
  max: (values, field) => values.sort((a, b) => compare(a, b, field)).at(-1) ?? null,
};

const keysOf = ({ groupBy = [] }) =>
  groupBy.map((key) => ({ field: key, alias: key.field ?? key, ...(key.field && key) }));

/** The fields of a query's groups. */
export function groupFields(fields, query) {
  const typeOf = ({ field, dateGranularity, function: name }) =>
    name?.startsWith('count') ? { type: 'number' } : dateGranularity ? { type: 'text' } : fields[field];
  return Object.fromEntries([...keysOf(query), ...query.aggregations].map((output) => [output.alias, typeOf(output)]));
}

function groupsOf(fields, records, query) {
  const groups = new Map(keysOf(query).length > 0 ? [] : [['{}', []]]);
  for (const record of records) {
    const cells = keysOf(query).map(({ field, alias, dateGranularity }) => {
      const value = record[field];
      return [alias, dateGranularity && value ? buckets[dateGranularity](value.slice(0, 10)) : value];
    });
    const key = JSON.stringify(Object.fromEntries(cells));
    groups.set(key, [...(groups.get(key) ?? []), record]);
  }
  const results = [...groups].map(([key, members]) => {
    const cells = query.aggregations.map(({ function: name, field = '*', alias, filter }) => {
      const passing = members.filter((member) => matches(fields, member, filter));
      // In a dataset, `firm.size` counts once for each `firm`.
      const owner = field.split('.').slice(0, -1).join('.');
      const counted = owner ? [...new Map(passing.map((member) => [member[owner], member])).values()] : passing;
      const values = counted.map((member) => member[field]);
      return [
        alias,
        functions[name](
          values.filter((value) => value !== null),
          fields[field],
        ),
      ];
    });
    return { ...JSON.parse(key), ...Object.fromEntries(cells) };
  });
  return results.filter((group) => matches(groupFields(fields, query), group, query.having));
}

/** The reply to `POST /data/:object/query`. Records that the query leaves unordered are in the order of their ids. */
export function evaluate(tables, object, query) {
  const { where, orderBy = [], offset = 0, limit = Infinity, count = true, aggregations } = query;
  const { fields, records } = tables[object];
  const found = records.filter((record) => matches(fields, record, where) && isFound(fields, record, query));
  const rows = aggregations ? groupsOf(fields, found, query) : found;
  const ties = aggregations ? keysOf(query).map(({ alias }) => ({ field: alias })) : [{ field: 'id' }];
  const columns = aggregations ? groupFields(fields, query) : fields;
  for (const { field, order } of [...orderBy, ...ties].reverse()) {
    rows.sort((a, b) => compare(a[field], b[field], columns[field]) * (order === 'desc' ? -1 : 1));
  }
  const page = rows.slice(offset, offset + limit);
  return {
    object,
    records: aggregations ? page : page.map((record) => shown(tables, object, record, query)),
    ...((count || limit === Infinity) && { total: rows.length }),
    hasMore: offset + page.length < rows.length,
  };
}
