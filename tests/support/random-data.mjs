// Random records of two objects, and random queries that are valid on them.
import { buckets, groupFields, operatorWords, searchedIn } from './evaluator.mjs';
import { lookup, optionsOf, times } from './records.mjs';

const typed = (type, ...names) => Object.fromEntries(names.map((name) => [name, { type }]));

export const schema = {
  firm: {
    ...typed('text', 'name'),
    ...typed('number', 'size'),
    ...typed('date', 'since'),
    parent: lookup('firm'),
    partners: lookup('firm', { multiple: true }),
  },
  item: {
    ...typed('text', 'name', 'order'),
    ...typed('textarea', 'note'),
    ...typed('number', 'low', 'high'),
    ...typed('boolean', 'flag', 'done'),
    ...typed('date', 'day', 'due'),
    ...typed('datetime', 'at', 'seen'),
    ...typed('time', 'opens', 'closes'),
    ...typed('tags', 'tags'),
    ...typed('json', 'extra'),
    price: { type: 'currency', scale: 2 },
    stage: { type: 'select', options: optionsOf({ won: 'Gagné 100%', lost: 'ХЛЕБ a_b', on_hold: 'Won back' }) },
    firm: lookup('firm'),
    makers: lookup('firm', { multiple: true }),
  },
};

const sizes = { firm: 15, item: 120 };
// The escapes are the Kelvin sign, the long s and a combining accent.
const letters = [...'aAbBkKsiI  éÉхХσςΣßıİ\u212a\u017f\u0301ǆǅ𐐀𐐨ｚ😀%_\\[]*?^$.(|-\'",{\n1'];
const words = ['won', 'hold', 'gagnÉ', 'хлеб', 'a_b', '100%', 'NULL'];
const members = ['red', 'dark_red', 'Red', 'r%', '"', 'a,b', '\\', 'é', '1', 'null'];
const numbers = [0, 1, -1, 2, 9, 10, 0.1, 0.2, 0.3, 1.1, 2.2, -2.5, 1e-7, 1 / 3, 1234567.89, 1e12 + 0.5];
const days = ['0987-06-05', '1969-12-31', '2020-12-31', '2021-01-03', '2021-01-04', '2023-01-01', '2024-02-29'];
days.push('2024-03-31', '2024-04-01', '2024-12-29', '2024-12-30', '2027-01-01');
const clocks = ['00:00:00.000', '00:00:00.001', '09:00:00.000', '09:00:00.250', '23:59:59.999'];

const idOf = (object, index) => `${index % 2 ? 'Z' : 'a'}${object}_${index}`;

function kindOf({ type, multiple }) {
  if (multiple || type === 'tags') return 'list';
  return { textarea: 'text', select: 'text', lookup: 'text', currency: 'number' }[type] ?? type;
}

const namesOf = (fields, ...kinds) => Object.keys(fields).filter((name) => kinds.includes(kindOf(fields[name])));
const comparable = ['text', 'number', 'boolean', 'date', 'datetime', 'time'];
const comparisons = ['$eq', '$ne', '$gt', '$gte', '$lt', '$lte'];
const textOperators = ['$contains', '$notContains', '$icontains', '$startsWith', '$endsWith', '$like', '$ilike'];

function operatorsFor(kind) {
  const nulls = ['$null', '$exists'];
  if (kind === 'json') return nulls;
  if (kind === 'list') return [...nulls, '$contains', '$contains', '$notContains'];
  const textual = { text: [...textOperators, ...textOperators], number: ['$contains', '$notContains'] }[kind] ?? [];
  return [...nulls, ...comparisons, '$in', '$nin', '$between', ...textual];
}

export class RandomData {
  #random;
  #texts;

  constructor(random) {
    this.#random = random;
    this.#texts = times(40, () => random.list(0, 5, () => random.pick(random.chance(0.1) ? words : letters)).join(''));
  }

  records(object) {
    const cell = ([name, field]) => [name, this.#random.chance(0.2) ? null : this.#value(field)];
    return times(sizes[object], (index) => ({
      id: idOf(object, index),
      ...Object.fromEntries(Object.entries(schema[object]).map(cell)),
    }));
  }

  list(object) {
    const query = { ...this.#rows(object), ...this.#selection(object, 0), ...this.#page(schema[object]) };
    if (query.fields && !query.orderBy) query.fields.push('id');
    return query;
  }

  aggregate(object) {
    const [random, fields] = [this.#random, schema[object]];
    const groupBy = random.some(0, 2, namesOf(fields, ...comparable)).map((field, index) => {
      if (!fields[field].type.startsWith('date') || random.chance(0.2)) return field;
      return { field, dateGranularity: random.pick(Object.keys(buckets)), ...this.#maybe('alias', () => `k${index}`) };
    });
    const ordered = comparable.filter((kind) => kind !== 'boolean');
    const kinds = { count: [...comparable, 'list', 'json'], count_distinct: comparable, min: ordered, max: ordered };
    const aggregations = random.list(1, 3, (index) => {
      const name = random.pick(['count', 'count_distinct', 'sum', 'avg', 'min', 'max']);
      const inputs = [
        ...namesOf(fields, ...(kinds[name] ?? ['number'])),
        ...(name === 'count' ? ['*', undefined] : []),
      ];
      const filter = this.#maybe('filter', () => this.#filter(fields, 1));
      return { function: name, field: random.pick(inputs), alias: `A "${index}"`, ...filter };
    });
    const results = groupFields(fields, { groupBy, aggregations });
    const having = this.#maybe('having', () => this.#filter(results, 1));
    return { ...this.#rows(object), groupBy, aggregations, ...having, ...this.#page(results) };
  }

  /** A filter in object form, on any fields. */
  filter(fields) {
    return this.#filter(fields, 2);
  }

  #maybe(key, make, probability = 0.4) {
    return this.#random.chance(probability) ? { [key]: make() } : {};
  }

  #value(field) {
    const random = this.#random;
    if (kindOf(field) === 'list') return random.list(0, 3, () => this.#member(field));
    if (field.reference) return this.#member(field);
    if (field.options) return random.pick(field.options).value;
    const makers = {
      number: () => random.pick(numbers),
      currency: () => (random.below(60) - 10) / 20,
      boolean: () => random.chance(0.5),
      date: () => random.pick(days),
      datetime: () => `${random.pick(days)}T${random.pick(clocks)}Z`,
      time: () => random.pick(clocks).replace('.000', ''),
      json: () => random.pick([0, false, '', 'null', [], { b: [1.5, null], a: random.pick(this.#texts) }]),
    };
    return makers[field.type]?.() ?? random.pick(this.#texts);
  }

  #member({ reference }) {
    return reference ? idOf(reference, this.#random.below(sizes[reference])) : this.#random.pick(members);
  }

  /** A value, at times in another of the spellings that a filter takes. */
  #spelled(field) {
    const value = this.#value(field);
    const others = {
      number: () => String(value),
      date: () => `${value}T18:30:00Z`,
      datetime: () => this.#random.pick([value.slice(0, 10), value.replace('Z', '+09:00')]),
      time: () => value.slice(0, 5),
    };
    return (this.#random.chance(0.4) && others[kindOf(field)]?.()) || value;
  }

  /** The characters of a part of some value, at times in another case. */
  #fragment(field) {
    const random = this.#random;
    const whole = String(this.#value(field));
    const characters = [...random.pick([whole, whole, whole.toUpperCase(), whole.toLowerCase()])];
    return characters.slice(random.below(2)).slice(0, 1 + random.below(5));
  }

  #pattern(field) {
    const random = this.#random;
    const part = (character) => {
      if (random.chance(0.25)) return random.pick(['%', '_']);
      return '%_\\'.includes(character) || random.chance(0.1) ? `\\${character}` : character;
    };
    return random.pick(['', '%']) + this.#fragment(field).map(part).join('') + random.pick(['', '%']);
  }

  #operand(fields, name, operator) {
    const [random, field] = [this.#random, fields[name]];
    if (operator === '$null' || operator === '$exists') return random.chance(0.5);
    if (kindOf(field) === 'list') return this.#member(field);
    if (operator === '$between') return times(2, () => this.#spelled(field));
    if (operator === '$in' || operator === '$nin') return random.list(0, 5, () => this.#spelled(field));
    if (operator === '$like' || operator === '$ilike') return this.#pattern(field);
    if (textOperators.includes(operator))
      return this.#fragment(field).join('') || (operator === '$icontains' ? 'k' : '');
    if (random.chance(0.25)) return { $field: random.pick(namesOf(fields, kindOf(field))) };
    return ['$eq', '$ne'].includes(operator) && random.chance(0.1) ? null : this.#spelled(field);
  }

  #condition(fields) {
    const name = this.#random.pick([...Object.keys(fields), ...searchedIn(fields)]);
    const operator = this.#random.pick(operatorsFor(kindOf(fields[name])));
    return [name, operator, this.#operand(fields, name, operator)];
  }

  #filter(fields, depth) {
    const random = this.#random;
    const filter = {};
    for (let left = random.pick([0, 1, 1, 1, 1, 1, 1, 1, 2, 2]); left > 0; left--) {
      if (depth > 0 && random.chance(0.35)) {
        const key = random.pick(['$and', '$or', '$or', '$not']);
        const child = () => this.#filter(fields, depth - 1);
        filter[key] = key === '$not' ? child() : random.list(0, 3, child);
      } else {
        const [name, operator, operand] = this.#condition(fields);
        const others = typeof filter[name] === 'object' ? filter[name] : {};
        filter[name] = operator === '$eq' && !operand?.$field ? operand : { ...others, [operator]: operand };
      }
    }
    return filter;
  }

  #arrayFilter(fields, depth) {
    const random = this.#random;
    if (depth > 0 && random.chance(0.4)) {
      const children = random.list(1, 3, () => this.#arrayFilter(fields, depth - 1));
      return [...random.pick([[], ['and'], ['or'], ['OR']]), ...children];
    }
    const [name, operator, operand] = this.#condition(fields);
    const word = random.pick(operatorWords[operator]);
    return [name, random.pick([word, word.toUpperCase(), word.replaceAll('_', '')]), operand];
  }

  #rows(object) {
    const [random, fields] = [this.#random, schema[object]];
    const where = () => (random.chance(0.3) ? this.#arrayFilter(fields, 2) : this.#filter(fields, 3));
    const word = () => (random.chance(0.3) ? random.pick(words) : this.#fragment(fields.name).join(''));
    const search = this.#maybe('search', () => random.list(1, 2, word).join(' '), 0.15);
    const narrowed = search.search && this.#maybe('searchFields', () => random.some(1, 2, searchedIn(fields)));
    return { ...this.#maybe('where', where, search.search ? 0.3 : 0.9), ...search, ...narrowed };
  }

  #selection(object, level) {
    const [random, fields] = [this.#random, schema[object]];
    const references = Object.keys(fields).filter((name) => fields[name].reference);
    const inner = (name) => {
      const target = fields[name].reference;
      const where = this.#maybe('where', () => this.#filter(schema[target], 1), 0.3);
      return [name, { object: target, ...where, ...this.#selection(target, level + 1) }];
    };
    const expand = () => Object.fromEntries(random.some(1, 2, references).map(inner));
    return {
      ...this.#maybe('fields', () => random.some(1, 6, Object.keys(fields)), 0.5),
      ...this.#maybe('expand', expand, [0.3, 0.6, 0.6, 0.5, 0][level]),
    };
  }

  #page(fields) {
    const random = this.#random;
    const sort = (field) => ({ field, ...this.#maybe('order', () => random.pick(['asc', 'desc', 'desc']), 0.7) });
    return {
      ...this.#maybe('orderBy', () => random.some(1, 3, namesOf(fields, ...comparable)).map(sort), 0.6),
      ...this.#maybe('limit', () => random.pick([0, 1, 2, 5, 15, 50])),
      ...this.#maybe('offset', () => random.pick([1, 1, 3, 10, 200]), 0.2),
      ...this.#maybe('count', () => false, 0.2),
    };
  }
}
