#pragma once

#include <string_view>

namespace lockstep::scripts {

// The JavaScript side of a runtime module: the globals and stubs with which it loads, and the argument of a function.
// An app's module is its whole configuration, which calls imported packages to build metadata as it loads. Stubs let it
// get through that. Afterwards they refuse every use, since a function would compute nonsense with them.
//
// It is a function of what kPrelude gives, and gives these:
//   prepare()      sets the globals. It is called before the module runs.
//   require(name)  gives a stub.
//   callForNode, callForJob and inspect take the place of kPrelude's start(). Each takes the promise that the module
//   has loaded, its exports, the function's name and the argument.
inline constexpr std::string_view kFunctionPrelude = R"js((prelude) => {
  'use strict';
  const { services, startFunction, printable } = prelude;
  const { stringify } = JSON;
  const { assign, entries, hasOwn } = Object;
  const { Error, Map, Proxy } = globalThis;
  const { toString } = Function.prototype;
  const logger = services.log;
  const moduleOfStub = new WeakMap();
  const trapsOfModule = new Map();
  const otherTraps = ['set', 'has', 'ownKeys', 'getPrototypeOf', 'defineProperty', 'deleteProperty'];

  let isLoaded = false;
  let running;

  function requireLoading(module) {
    if (!isLoaded) return;
    throw new Error(`The function '${running}' needs the Node module '${module}', which the sandbox does not have.`);
  }

  function newTraps(module) {
    const answer = ([first]) => (typeof first === 'object' && first !== null ? first : stub(module));
    const whileLoading = {
      get(target, key) {
        if (key === 'then') return undefined;  // Or else `await` would wait for it for ever.
        if (key === Symbol.toPrimitive) return () => `[${module}]`;
        if (key === Symbol.iterator) return () => [].values();
        return stub(module);
      },
      apply: (target, self, args) => answer(args),
      // A class that extends a stub keeps its own methods.
      construct: (target, args, made) => (moduleOfStub.has(made) ? answer(args) : Object.create(made.prototype)),
    };
    for (const name of otherTraps) whileLoading[name] = Reflect[name];
    const traps = {};
    for (const [name, trap] of entries(whileLoading)) {
      traps[name] = (...args) => {
        requireLoading(module);
        return trap(...args);
      };
    }
    return traps;
  }

  function stub(module) {
    if (!trapsOfModule.has(module)) trapsOfModule.set(module, newTraps(module));
    // A bound function can be called and constructed, and has no fixed property that a proxy would have to show.
    const made = new Proxy(function () {}.bind(), trapsOfModule.get(module));
    moduleOfStub.set(made, module);
    return made;
  }

  function require(module) {
    requireLoading(module);
    return stub(module);
  }

  function prepare() {
    const console = { ...logger, log: logger.info, dir: logger.info, table: logger.info, trace: logger.debug };
    assign(globalThis, { process: { env: {} }, console, require });
  }

  async function load(loading) {
    try {
      await loading;
    } catch (error) {
      throw new Error(`The app's runtime module failed to load: ${printable(error)}`);
    }
  }

  function find({ functions }, name) {
    return functions && hasOwn(functions, name) && typeof functions[name] === 'function' ? functions[name] : undefined;
  }

  const caller = (extend) => (loading, exports, name, argument) => startFunction(async () => {
    await load(loading);
    const found = find(exports, name);
    if (!found) throw new Error(`The app's runtime module has no function '${name}'.`);
    running = name;
    isLoaded = true;
    const result = await found(assign(argument, { logger }, extend(argument)));
    stringify(result);  // A result that JSON cannot hold is the function's own error.
    return result;
  });

  const ql = {};
  for (const method of ['find', 'findOne', 'count', 'insert', 'update', 'delete']) {
    ql[method] = (object, ...args) => services.api.object(object)[method](...args);
  }

  // Gives null for a missing function, {module} for one that is itself imported, and otherwise {code}.
  const inspect = (loading, exports, unnamed, { names }) => startFunction(async () => {
    await load(loading);
    return names.map((name) => {
      const found = find(exports, name);
      if (!found) return null;
      return moduleOfStub.has(found) ? { module: moduleOfStub.get(found) } : { code: toString.call(found) };
    });
  });

  return {
    prepare,
    require,
    callForNode: caller(({ variables }) => ({ variables: new Map(entries(variables ?? {})) })),
    callForJob: caller(() => ({ ql })),
    inspect,
  };
})js";

}  // namespace lockstep::scripts
