#include "scripts/support.h"

namespace lockstep::scripts {
namespace {

using HostCalls = SandboxTest;

constexpr std::string_view kRefused = R"(refused: {"message":"No","code":"PERMISSION_DENIED","status":403})";

TEST_F(HostCalls, GivePromises) {
  EXPECT_EQ(
      run("const a = ctx.api.object('a'); return Promise.all([a.find({ b: 1 }), a.update(1, 2).then((r) => r[1])]);"),
      R"([[{"b":1}],2])");
  EXPECT_THAT(host.calls, ElementsAre("a.find", "a.update"));
}

TEST_F(HostCalls, ThrowRefusalsThatCanBeCaught) {
  EXPECT_EQ(run(R"(try { await ctx.api.object('locked').insert({}); }
                   catch (e) { return [e instanceof Error, e.message, e.code, e.status]; })"),
            R"([true,"No","PERMISSION_DENIED",403])");
  EXPECT_EQ(run("return (await Promise.allSettled([ctx.api.object('locked').find()]))[0].status;"), R"("rejected")");
  EXPECT_EQ(run("await ctx.api.object('locked').insert({});"), kRefused);
  EXPECT_EQ(run("await ctx.api.object('locked').find().catch((e) => { throw new Error(e.code); });"),
            R"(thrown: {"message":"PERMISSION_DENIED"})");
}

TEST_F(HostCalls, FinishOrFailEvenIfNotAwaited) {
  EXPECT_EQ(run("ctx.api.object('a').insert({}).then(() => ctx.api.object('b').insert({})); return 1;"), "1");
  EXPECT_THAT(host.calls, ElementsAre("a.insert", "b.insert"));
  EXPECT_EQ(run("ctx.api.object('locked').insert({}); return 1;"), kRefused);
}

TEST_F(HostCalls, NeedTheirCapability) {
  constexpr std::pair<std::string_view, std::string_view> kCases[] = {
      {"api.object('a').find()", "api.read"},    {"api.object('a').findOne()", "api.read"},
      {"api.object('a').count()", "api.read"},   {"api.object('a').aggregate()", "api.read"},
      {"api.object('a').insert()", "api.write"}, {"api.object('a').update()", "api.write"},
      {"api.object('a').delete()", "api.write"}, {"api.transaction(() => 1)", "api.transaction"},
      {"crypto.randomUUID()", "crypto.uuid"},    {"log.info('a')", "log"},
  };
  for (const auto& [call, capability] : kCases) {
    SandboxScript lacking = script(fmt::format("try {{ await ctx.{}; }} catch {{}}", call));
    std::erase(lacking.capabilities, capability);
    EXPECT_EQ(describe(outcome_of(lacking)), fmt::format("crashed: it lacks the capability {}", capability));
  }
  EXPECT_THAT(host.calls, IsEmpty());
}

TEST_F(HostCalls, AreCheckedWhateverTheChildSends) {
  for (const char* forged :
       {"op: 'commit'", "op: 'call', object: 'a', method: 'drop'", "op: 'call', method: 'find'", "op: 'other'"}) {
    EXPECT_THAT(run(fmt::format("Object.prototype.toJSON = () => ({{ {} }}); ctx.crypto.randomUUID();", forged)),
                StartsWith("crashed: "));
  }
  EXPECT_THAT(host.calls, IsEmpty());
}

TEST_F(HostCalls, PassOtherExceptionsThroughAndSpareTheChild) {
  struct Stale {};
  host.on_call = [](const json::Array&) -> json::Value { throw Stale(); };
  EXPECT_THROW(run("try { await ctx.api.object('a').find(); } finally { await ctx.api.object('b').find(); }"), Stale);
  EXPECT_THAT(host.calls, ElementsAre("a.find"));
  const auto children = children_of();
  ASSERT_EQ(children.size(), 1);
  EXPECT_EQ(run("return 1;"), "1");
  EXPECT_EQ(children_of(), children);
}

TEST_F(HostCalls, TakeNoneOfTheScriptsCpuTime) {
  host.on_call = [](const json::Array&) {
    net::sleep_for(milliseconds(500));
    return json::Value(1);
  };
  EXPECT_EQ(run("return ctx.api.object('a').count();"), "1");
}

using Transactions = SandboxTest;

TEST_F(Transactions, CommitOrRollBackAndNest) {
  EXPECT_EQ(run(R"(return ctx.api.transaction(async () => {
                     await ctx.api.object('a').insert({});
                     return ctx.api.transaction(async () => { await ctx.api.object('b').insert({}); throw 7; })
                       .catch((e) => e);
                   });)"),
            "7");
  EXPECT_THAT(host.calls, ElementsAre("begin", "a.insert", "begin", "b.insert", "roll back", "commit"));
}

TEST_F(Transactions, TakeTurnsAndHoldOnlyTheirOwnWrites) {
  EXPECT_EQ(run(R"(const twice = async (name) => { for (const _ of [1, 2]) await ctx.api.object(name).insert({}); };
                   await Promise.allSettled([ctx.api.transaction(() => twice('a').then(() => { throw 'No'; })),
                                             ctx.api.transaction(() => twice('b')), twice('c')]);)"),
            "undefined");
  EXPECT_THAT(host.calls, ElementsAre("c.insert", "c.insert", "begin", "a.insert", "a.insert", "roll back", "begin",
                                      "b.insert", "b.insert", "commit"));
}

TEST_F(Transactions, AreRolledBackAfterACrash) {
  for (const char* body : {"for (;;);", "await new Promise(() => {});"}) {
    host.calls.clear();
    EXPECT_THAT(run(fmt::format("await ctx.api.transaction(() => ctx.api.transaction(async () => {{ {} }}));", body)),
                StartsWith("crashed: "));
    EXPECT_THAT(host.calls, ElementsAre("begin", "begin", "roll back", "roll back"));
  }
}

}  // namespace
}  // namespace lockstep::scripts
