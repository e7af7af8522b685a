#include <functional>

#include "base/text.h"
#include "scripts/support.h"

namespace lockstep::scripts {
namespace {

using namespace std::chrono_literals;

struct FunctionCase {
  std::string source;
  std::string expected;
};

// A module whose function `f` is `code`, after `top`.
std::string module_with(std::string_view code, std::string_view top = "") {
  return fmt::format("{}\nexport const functions = {{ f: {} }};", top, code);
}

std::string thrown(std::string_view message) { return fmt::format(R"(thrown: {{"message":"{}"}})", message); }

std::string needs(std::string_view module) {
  return thrown(fmt::format("The function 'f' needs the Node module '{}', which the sandbox does not have.", module));
}

std::string key_of(const std::string& source) { return std::to_string(std::hash<std::string>{}(source)); }

class Functions : public SandboxTest {
 protected:
  Outcome perform(const FunctionRun& what, std::string_view argument = "{}") {
    Outcome outcome;
    loop.run([&] { outcome = sandbox.call(what, json::parse(argument).object(), host); });
    return outcome;
  }

  std::string call(const std::string& source, FunctionCaller caller = FunctionCaller::flow_node,
                   std::string_view argument = "{}") {
    return describe(perform({{key_of(source), source}, "f", caller, 5s, 20s}, argument));
  }

  // The modules that `f` needs, or what stands in the way of knowing.
  std::string inspect(const std::string& source) {
    std::variant<std::vector<FunctionReport>, Crashed> result;
    loop.run([&] { result = inspect_functions(sandbox, {key_of(source), source}, {"f"}); });
    if (const auto* crashed = std::get_if<Crashed>(&result)) return "crashed: " + crashed->reason;
    const FunctionReport& report = std::get<0>(result).at(0);
    return report.exists ? base::join(report.needed_modules, " ") : "missing";
  }
};

TEST_F(Functions, GiveTheirResultOrTheirError) {
  const std::vector<FunctionCase> cases{
      {module_with("({ input }) => input.n + 1"), "3"},
      {module_with("async ({ variables }) => [variables instanceof Map, variables.get('v')]"), R"([true,"x"])"},
      {module_with("(argument) => Object.keys(argument)"), R"(["input","variables","automation","logger"])"},
      {module_with("({ logger }) => { logger.debug('a', {}); console.debug('b'); }"), "undefined"},
      {module_with("() => process"), R"({"env":{}})"},
      {module_with("() => late", "const late = await Promise.resolve(7);"), "7"},
      {module_with("() => { throw new Error('No'); }"), thrown("No")},
      {module_with("() => { throw 'No'; }"), thrown("No")},
      {module_with("() => { throw 42; }"), thrown("42")},
      {module_with("() => null.x"), thrown("cannot read property 'x' of null")},
      {module_with("() => { Promise.reject(new RangeError('Lost')); }"), thrown("Lost")},
      {module_with("() => { const a = {}; a.a = a; return a; }"), thrown("circular reference")},
      {module_with("() => new Promise(() => {})"), "crashed: it waits for a promise that never settles"},
      {module_with("() => 'x'.repeat(2 ** 28)"), "crashed: it passed its memory limit"},
      {module_with("5"), thrown("The app's runtime module has no function 'f'.")},
      {"", thrown("The app's runtime module has no function 'f'.")},
      {"throw new TypeError('No');", thrown("The app's runtime module failed to load: TypeError: No")},
      {"\nlet 1;", "crashed: its runtime module has a syntax error at line 2: variable name expected"},
      {std::string(kMostModuleBytes + 1, ' '), "crashed: its runtime module is larger than 8 MiB"},
  };
  for (const auto& [source, expected] : cases) {
    EXPECT_EQ(call(source, FunctionCaller::flow_node, R"({"input":{"n":2},"variables":{"v":"x"},"automation":{}})"),
              expected)
        << source.substr(0, 200);
  }
  EXPECT_THAT(host.calls, IsEmpty());
}

TEST_F(Functions, LoadWithStubsThatFailAfterwards) {
  const std::vector<FunctionCase> cases{
      {module_with("() => v", "import { a } from 'p'; const v = a.b.c({ n: 1 });"), R"({"n":1})"},
      {module_with("() => v", "import d, { a as b, default as c } from 'p'; const v = [d([1]), b([2]), new c([3])];"),
       "[[1],[2],[3]]"},
      {module_with("() => v", "import d, * as all from 'p'\nconst { any } = all; const v = any([1]);"), "[1]"},
      {module_with("() => v", "import { a } from 'p'; import { b } from 'p'; const v = [...a, `${b}`];"), R"(["[p]"])"},
      {module_with("() => v", "import 'p'; export { a } from 'q'; export * from 'r'; const v = require('s').t([1]);"),
       "[1]"},
      {module_with("() => v", "import { a } from './p.js'; await a(); const v = 1;"), "1"},
      {module_with("() => v.n()",
                   "import { A } from 'p'; class B extends A { n() { return 1; } } const v = new B({});"),
       "1"},
      {module_with("() => read('a')", "import { read } from 'node:fs';"), needs("node:fs")},
      {module_with("() => fs.read", "import * as fs from 'node:fs';"), needs("node:fs")},
      {module_with("() => new A()", "import A from 'p';"), needs("p")},
      {module_with("() => `${v}`", "import { a } from 'p'; const v = a('text');"), needs("p")},
      {module_with("() => ({ ...a })", "import { a } from 'p';"), needs("p")},
      {module_with("() => ({ a })", "import { a } from 'p';"), needs("p")},
      {module_with("a", "import { a } from 'p';"), needs("p")},
      {module_with("() => require('p')"), needs("p")},
      {module_with("() => v.x", "const v = require('p');"), needs("p")},
      {module_with("() => import('p')"), needs("p")},
      {module_with("() => import('p')", "import { a } from 'p';"), needs("p")},
  };
  for (const auto& [source, expected] : cases) EXPECT_EQ(call(source), expected) << source;
}

TEST_F(Functions, ReachTheHostFromAJob) {
  const std::string undefined_id =
      R"(thrown: {"message":"The filter's 'id' is undefined.","code":"INVALID_REQUEST","status":400})";
  const std::vector<FunctionCase> cases{
      {"find('t', { limit: 1, context: { isSystem: true } })", R"([{"limit":1,"context":{"isSystem":true}}])"},
      {"findOne('t', { where: { id: 'a' } })", R"([{"where":{"id":"a"}}])"},
      {"count('t')", "[]"},
      {"insert('t', { n: 1 }, { context: {} })", R"([{"n":1},{"context":{}}])"},
      {"update('t', { id: 'a' }, { context: {} })", R"([{"id":"a"},{"context":{}}])"},
      {"delete('t', { where: { n: 1 }, multi: true })", R"([{"where":{"n":1},"multi":true}])"},
      {"find('locked')", R"(refused: {"message":"No","code":"PERMISSION_DENIED","status":403})"},
      {"delete('t', { where: { id: undefined } })", undefined_id},
      {"update('t', {}, { where: { id: undefined }, multi: true })", undefined_id},
  };
  for (const auto& [source, expected] : cases) {
    EXPECT_EQ(call(module_with("({ ql }) => ql." + source), FunctionCaller::job), expected) << source;
  }
  EXPECT_THAT(host.calls,
              ElementsAre("t.find", "t.findOne", "t.count", "t.insert", "t.update", "t.delete", "locked.find"));
}

TEST_F(Functions, LeaveNothingBehind) {
  const std::string source =
      module_with("() => [++n, globalThis.g = (globalThis.g ?? 0) + 1, process.env.e = (process.env.e ?? 0) + 1]",
                  "import { a } from 'p'; a(); let n = 0;");
  EXPECT_EQ(call(source), "[1,1,1]");
  EXPECT_EQ(call(source), "[1,1,1]");
  EXPECT_EQ(run("return [typeof g, typeof process, typeof require].join()"), R"("undefined,undefined,undefined")");
  EXPECT_THAT(run("await import('p')"), StartsWith("crashed: it threw ReferenceError"));
  EXPECT_THAT(run("null.x"), StartsWith("crashed: it threw TypeError"));
}

TEST_F(Functions, AreCompiledOnceForAKey) {
  const auto call_as = [&](std::string_view key, std::string_view code) {
    return describe(perform({{key, module_with(code)}, "f", FunctionCaller::flow_node, 5s, 20s}));
  };
  EXPECT_EQ(call_as("a", "() => 1"), "1");
  EXPECT_EQ(call_as("b", "() => 2"), "2");
  EXPECT_EQ(call_as("a", "() => 3"), "1");
}

TEST_F(Functions, Nest) {
  const std::string inner = module_with("() => v", "import { b } from 'q'; const v = b([1]);");
  host.on_call = [&](const json::Array&) {
    return describe(sandbox.call({{"inner", inner}, "f", FunctionCaller::flow_node, 5s, 20s}, {}, host));
  };
  EXPECT_EQ(call(module_with("async ({ ql }) => await ql.find('t') + '!'"), FunctionCaller::job), R"("[1]!")");
}

TEST_F(Functions, TellATimeoutFromOtherCrashes) {
  host.on_call = [](const json::Array&) {
    net::sleep_for(400ms);
    return json::Value();
  };
  struct TimeCase {
    std::string source;
    milliseconds cpu_time;
    milliseconds clock;
    bool is_timeout;
  };
  const std::vector<TimeCase> cases{
      {module_with("() => { for (;;); }"), 20ms, 20s, true},
      {module_with("() => { for (;;); }"), 20s, 100ms, true},
      {module_with("() => /(a+)+b/.test('a'.repeat(64))"), 20ms, 20s, true},
      {module_with("({ ql }) => ql.find('t')"), 5s, 300ms, true},
      {"for (;;);", 20ms, 20s, true},
      {module_with("() => new Promise(() => {})"), 5s, 20s, false},
  };
  for (const auto& [source, cpu_time, clock, is_timeout] : cases) {
    const Outcome outcome = perform({{key_of(source), source}, "f", FunctionCaller::job, cpu_time, clock});
    ASSERT_TRUE(std::holds_alternative<Crashed>(outcome)) << source;
    EXPECT_EQ(std::get<Crashed>(outcome).is_timeout, is_timeout) << source;
  }
}

TEST_F(Functions, OutlastTheClockOfTheirSandbox) {
  Sandbox hasty({.clock = 1ms});
  host.on_call = [](const json::Array&) {
    net::sleep_for(20ms);
    return json::Value(1);
  };
  const std::string source = module_with("({ ql }) => ql.count('t')");
  loop.run([&] { EXPECT_EQ(describe(hasty.call({{"k", source}, "f", FunctionCaller::job, 5s, 20s}, {}, host)), "1"); });
}

TEST_F(Functions, AreInspectedForTheModulesThatTheyNeed) {
  const std::string imports = "import { a } from 'p'; import * as b from 'q';\n";
  const std::vector<FunctionCase> cases{
      {module_with("() => 1", "const unused = a({});"), ""},
      {module_with("() => b.x(a)"), "p q"},
      {module_with("a"), "p"},
      {module_with("g", "function g() { return h(); } function h() { g(); a(); } function i() { b.x(); }"), "p"},
      {module_with("() => y", "var x = a(), y = 1, z = b.x;"), ""},
      {module_with("() => y", "const { x: y } = b;"), "q"},
      {module_with("() => x", "const x = 1\nconst y = a()\nb.x()"), ""},
      {module_with("() => x", "let x;\nx = a();"), "p"},
      {module_with("() => new C()", "export class C { m() { return b.x; } }"), "q"},
      {module_with("(o) => [o.a, o?.b, { a: 1, b: 2 }, 'a', `b`, /a'/] /* a */"), ""},
      {module_with("() => `${`${{ x: a }.x}`} b`"), "p"},
      {module_with("(n) => [n / a / 2, n++ / b.x / 2]"), "p q"},
      {module_with("(n) => { if (n) /[/'`]/.test(n); return [...a]; }"), "p"},
      {module_with("(n) => n ? a : 1"), "p"},
      {module_with("() => [require('r'), import('s'), t]", "const t = require('t');"), "r s t"},
      {module_with("() => text", "const text = `\nimport { text } from 'r';`;"), ""},
      {"export const functions = { g() {} };", "missing"},
      {"null.x", "crashed: The app's runtime module failed to load: TypeError: cannot read property 'x' of null"},
  };
  for (const auto& [source, expected] : cases) EXPECT_EQ(inspect(imports + source), expected) << source;
}

}  // namespace
}  // namespace lockstep::scripts
