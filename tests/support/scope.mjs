/** Owns what must be stopped later, where there is no test context to do so. */
export class Scope {
  #cleanups = [];

  after(cleanup) {
    this.#cleanups.push(cleanup);
  }

  /** Runs every cleanup, the latest first, and then throws the first failure. */
  async close() {
    const failures = [];
    while (this.#cleanups.length > 0) {
      try {
        await this.#cleanups.pop()();
      } catch (error) {
        failures.push(error);
      }
    }
    if (failures.length > 0) throw failures[0];
  }
}

/** Calls `use` with a scope that closes when it is done. */
export async function withScope(use) {
  const scope = new Scope();
  try {
    return await use(scope);
  } finally {
    await scope.close();
  }
}

const scopes = new WeakMap();

/** Like `owner.after`. A test context's own hooks run earliest first and stop at a failure, leaving servers running. */
export function atEnd(owner, cleanup) {
  if (!scopes.has(owner)) {
    scopes.set(owner, new Scope());
    owner.after(() => scopes.get(owner).close());
  }
  scopes.get(owner).after(cleanup);
}
