// Random choices that a seed repeats.

/** The seeds to try: those of `LOCKSTEP_TEST_SEEDS=7,8`, or else the usual ones. */
export const seedsOr = (...usual) => process.env.LOCKSTEP_TEST_SEEDS?.split(',').map(Number) ?? usual;

export class Random {
  #state;

  constructor(seed) {
    this.#state = seed;
  }

  /** From 0 to `bound - 1`, by the Mulberry32 generator. */
  below(bound) {
    let bits = (this.#state = (this.#state + 0x6d2b79f5) | 0);
    bits = Math.imul(bits ^ (bits >>> 15), bits | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return Math.floor((((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32) * bound);
  }

  chance(probability) {
    return this.below(1000) < 1000 * probability;
  }

  pick(choices) {
    return choices[this.below(choices.length)];
  }

  /** Calls `make` between `least` and `most` times, and gives the results. */
  list(least, most, make) {
    return Array.from({ length: least + this.below(most - least + 1) }, (_, index) => make(index));
  }

  /** Between `least` and `most` of the choices, none twice. */
  some(least, most, choices) {
    const left = [...choices];
    return this.list(least, Math.min(most, left.length), () => left.splice(this.below(left.length), 1)[0]);
  }
}
