#include "scripts/support.h"

namespace lockstep::scripts {
namespace {

using Scripts = SandboxTest;
using Case = std::pair<std::string_view, std::string_view>;

TEST_F(Scripts, GiveWhatTheyReturn) {
  constexpr Case kCases[] = {
      {"", "undefined"},
      {"return null;", "null"},
      {"return await Promise.resolve({ a: [0.1, 'é'] });", R"({"a":[0.1,"é"]})"},
      {"return new Date(2024, 0, 1);", R"("2024-01-01T00:00:00.000Z")"},
      {R"(return ['😀'.slice(0, 1), '😀', '\\ud800'];)", R"(["�","😀","\\ud800"])"},
      {"return [typeof fetch, typeof require, typeof process, typeof console, typeof std, typeof input].join();",
       R"("undefined,undefined,undefined,undefined,undefined,undefined")"},
      {"return import('os').then(() => 'loaded', () => 'refused');", R"("refused")"},
      {"const f = (n) => n ? 1 + f(n - 1) : 0; return f(1000);", "1000"},
  };
  for (const auto& [source, want] : kCases) EXPECT_EQ(run(source), want) << source;
}

TEST_F(Scripts, EditTheInputAndLeaveOtherNumbersTheirDigits) {
  constexpr std::string_view kContext = R"({"user":{"id":"u"},"input":{"a":9007199254740993,"b":[{"c":1.10}],"d":1}})";
  constexpr Case kCases[] = {
      {"ctx.input.by = ctx.user.id; delete ctx.input.d;", R"({"a":9007199254740993,"b":[{"c":1.10}],"by":"u"})"},
      {"ctx.input.a = 1; ctx.input.b.push(2);", R"({"a":1,"b":[{"c":1.10},2],"d":1})"},
      {"ctx.input = { a: ctx.input.a };", R"({"a":9007199254740993})"},
  };
  for (const auto& [source, want] : kCases) {
    EXPECT_EQ(json::to_string(std::get<Returned>(outcome_of(script(source), kContext)).input), want) << source;
  }
  EXPECT_EQ(describe(outcome_of(script("return { ...ctx.input, b: 0 };"), kContext)),
            R"({"a":9007199254740993,"b":0,"d":1})");
}

TEST_F(Scripts, SeeInputIfTheyAreActions) {
  EXPECT_EQ(describe(outcome_of(script("return input.q * 2;"), R"({"input":{"q":2}})", ScriptKind::kAction)), "4");
}

TEST_F(Scripts, CarryLargeValuesBothWays) {
  const std::string text(3'000'000, 'x');
  SandboxScript copy = script("ctx.input.copy = ctx.input.text;");
  copy.cpu_time = milliseconds(5000);
  const Outcome outcome = outcome_of(copy, fmt::format(R"({{"input":{{"text":"{}"}}}})", text));
  EXPECT_TRUE(std::get<Returned>(outcome).input["copy"].string() == text);
}

TEST_F(Scripts, ThrowOnPurpose) {
  constexpr Case kCases[] = {
      {"throw 'No';", R"({"message":"No"})"},
      {"class Own extends Error {} throw new Own('No');", R"({"message":"No"})"},
      {"throw Object.assign(new Error('No'), { code: 'LOCKED', status: 409, fields: [1], other: 1 });",
       R"({"message":"No","code":"LOCKED","status":409,"fields":[1]})"},
      {"throw { message: 'No', code: 7, status: 200 };", R"({"message":"No"})"},
  };
  for (const auto& [source, want] : kCases) EXPECT_EQ(run(source), fmt::format("thrown: {}", want)) << source;
}

TEST_F(Scripts, CrashOnAFault) {
  constexpr Case kCases[] = {
      {"\nctx.a.b;", "TypeError: cannot read property 'b' of undefined at line 2"},
      {"missing();", "ReferenceError"},
      {"new Array(-1);", "RangeError"},
      {"JSON.parse('{');", "SyntaxError"},
      {"\n}); (function () {", "syntax error at line 2"},
      {"throw null;", "threw null"},
      {"const a = {}; a.a = a; return a;", "circular"},
      {"ctx.input = 5;", "ctx.input"},
      {"let a = []; for (let i = 0; i < 300; i++) a = [a]; return a;", "nested too deeply"},
      {"Object.prototype.toJSON = () => ({ refusal: 0, toJSON: undefined });", "not given"},
  };
  for (const auto& [source, want] : kCases) {
    EXPECT_THAT(run(source), testing::AllOf(StartsWith("crashed: "), HasSubstr(want))) << source;
  }
}

TEST_F(Scripts, SeeNothingThatAnotherLeft) {
  constexpr std::string_view kLitter = R"(
    globalThis.left = Object.prototype.left = ctx.api.left = 1;
    JSON.parse = Array.prototype.map = null;
    for (let i = 0; i < 5000; i++) globalThis['key' + i] = Symbol.for('key' + i);)";
  for (const char* ending :
       {"", "throw 'No';", "Promise.resolve().then(() => ctx.api.object('a').find()); for (;;);"}) {
    run(std::string(kLitter) + ending);
    EXPECT_EQ(run("return [typeof left, typeof key1, ({}).left, ctx.api.left, [1].map(JSON.parse)];"),
              R"(["undefined","undefined",null,null,[1]])");
  }
  EXPECT_THAT(host.calls, IsEmpty());
  EXPECT_EQ(children_of().size(), 1);
}

TEST_F(Scripts, DrawTheirOwnRandomNumbers) {
  EXPECT_NE(run("return Math.random();"), run("return Math.random();"));
  EXPECT_EQ(run("return Array.from({ length: 1000 }, Math.random).every((n) => n >= 0 && n < 1);"), "true");
  EXPECT_THAT(run("return ctx.crypto.randomUUID();"),
              testing::MatchesRegex(R"("[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}")"));
}

TEST_F(Scripts, OutlastTheCacheOfBytecode) {
  for (int i = 0; i < 80; ++i) {
    EXPECT_EQ(run(fmt::format("return '{}'.length + {};", std::string(60'000, 'x'), i)), std::to_string(60'000 + i));
  }
}

TEST_F(Scripts, LogWithinBounds) {
  testing::internal::CaptureStderr();
  run("ctx.log.warn('a', { b: 1 }); for (let i = 0; i < 300; i++) ctx.log.info('x'.repeat(10000));");
  const std::string lines = testing::internal::GetCapturedStderr();
  EXPECT_THAT(lines, HasSubstr(R"(script test: a {"b":1})"));
  EXPECT_EQ(std::ranges::count(lines, '\n'), 101);
  EXPECT_LT(lines.size(), 220'000);
}

}  // namespace
}  // namespace lockstep::scripts
