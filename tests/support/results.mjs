/** Prints outcomes group by group as they come, and sums them up. */
export class Results {
  #passed = 0;
  #failed = [];

  /** An outcome is `{ title, failure? }`. */
  add(group, outcomes, note = '') {
    const failures = outcomes.filter(({ failure }) => failure);
    this.#passed += outcomes.length - failures.length;
    const verdict = failures.length > 0 ? 'FAIL' : 'ok  ';
    console.log(`${verdict} ${group}: ${outcomes.length - failures.length} of ${outcomes.length}${note}`);
    for (const { title, failure } of failures) {
      this.#failed.push(`${group}: ${title}`);
      console.log(
        `  ${title}\n${failure
          .replace(/^ +at .*\(?node:.*\n?/gm, '')
          .trimEnd()
          .replace(/^/gm, '      ')}`,
      );
    }
  }

  /** Adds the outcomes that `run` gives, with the time that it took. */
  async record(group, run) {
    const start = Date.now();
    const outcomes = await run();
    this.add(group, outcomes, ` in ${((Date.now() - start) / 1000).toFixed(1)} s`);
  }

  /** Prints the totals, and gives the exit code. */
  conclude() {
    console.log(['', ...this.#failed.map((title) => `Failed: ${title}`)].join('\n'));
    console.log(`${this.#passed} passed, ${this.#failed.length} failed`);
    return this.#failed.length === 0 && this.#passed > 0 ? 0 : 1;
  }
}
