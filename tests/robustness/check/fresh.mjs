// Fresh: each answer shows a value that its register held at some instant of the request. So it is no older than a
// write that was acknowledged, or a value that was shown, before the request began.
import { groupBy, isAlive, overlaps } from './timelines.mjs';

/** One register in one epoch. Reads must be put to it in the order of their starts. */
class Register {
  #values;
  #floor;
  #acknowledged;
  #shown = [];

  constructor(initial, rows, epoch) {
    this.#values = [{ value: initial, born: -1 }, ...rows.filter((row) => isAlive(row, epoch))];
    this.#floor = this.#values.findLastIndex(({ born }) => born < epoch);
    this.#acknowledged = this.#values
      .flatMap(({ op }, index) => (op?.outcome === 'ok' ? [{ index, end: op.end }] : []))
      .sort((one, other) => other.end - one.end);
  }

  /** The oldest value that a request may see if it begins now. */
  get oldest() {
    return this.#values[this.#floor].value;
  }

  /** The place of the oldest value that explains the read, or -1. */
  explain({ start, end, saw }) {
    while (this.#acknowledged.at(-1)?.end < start) this.#floor = Math.max(this.#floor, this.#acknowledged.pop().index);
    for (const earlier of this.#shown) if (earlier.end < start) this.#floor = Math.max(this.#floor, earlier.index);
    this.#shown = this.#shown.filter(({ index }) => index > this.#floor);
    for (let index = this.#floor; index < this.#values.length; index++) {
      const { value, op } = this.#values[index];
      if (op?.start > end) break;
      if (value === saw) return index;
    }
    return -1;
  }

  noteShown(index, { end }) {
    if (index > this.#floor) this.#shown.push({ index, end });
  }
}

/** A write that was acknowledged and changed nothing says that the register held its value already. */
function asRead(op) {
  if (op.outcome !== 'ok') return [];
  if (op.reads) return [op];
  return op.orAlready && op.rows.length === 0 ? [{ ...op, reads: op.writes, saw: op.orAlready }] : [];
}

export function fresh({ run, ops, epochs, rows }, violate) {
  const rowsByKey = groupBy(rows, ({ key }) => key);
  const reads = ops.flatMap(asRead);
  for (const [key, readsOfKey] of groupBy(reads, (read) => read.reads)) {
    const registers = [];
    const registerIn = ({ number }) =>
      (registers[number] ??= new Register(run.initial[key] ?? 'absent', rowsByKey.get(key) ?? [], number));
    for (const read of readsOfKey) {
      const possible = epochs.filter((epoch) => overlaps(epoch, read)).map(registerIn);
      const places = possible.map((register) => register.explain(read));
      if (places.every((place) => place < 0)) {
        const due = possible.map(({ oldest }) => oldest).join(' or ');
        violate(`${key} was seen as ${read.saw}, where ${due} or a later value was due`, read);
      } else if (possible.length === 1) {
        possible[0].noteShown(places[0], read);
      }
    }
  }
  return { 'answers held against the ledger': reads.length };
}
