#include <array>
#include <atomic>

#include "base/error.h"
#include "net/sync.h"
#include "scripts/support.h"

namespace lockstep::scripts {
namespace {

// Each level adds one to what the level below it gives.
std::string count_down(Sandbox& sandbox, std::int64_t from) {
  FakeHost host;
  host.on_call = [&](const json::Array&) {
    net::yield();
    const std::string below = count_down(sandbox, from - 1);
    return json::try_parse(below).value_or(below);
  };
  const SandboxScript level = script(R"(globalThis.own = ctx.n;
    const below = ctx.n ? await ctx.api.object('a').count() : -1;
    return own === ctx.n ? below + 1 : 'disturbed';)");
  return describe(sandbox.run(level, {{"n", from}}, ScriptKind::kHook, host));
}

TEST(ProcessPool, NestsRunsInOneChildForManyFibersAtOnce) {
  Sandbox sandbox({.running = 1, .children = 2, .wait = milliseconds(60'000)});
  std::atomic<int> right = 0;
  {
    std::array<net::Loop, 2> loops;
    for (std::size_t i = 0; i < 40; ++i) {
      loops.at(i % 2).spawn([&] { right += count_down(sandbox, 8) == "8" ? 1 : 0; });
    }
  }
  EXPECT_EQ(right, 40);
  EXPECT_LE(children_of().size(), 2);
}

using Nesting = SandboxTest;

TEST_F(Nesting, IsBounded) {
  loop.run([&] {
    EXPECT_EQ(count_down(sandbox, 15), "15");
    EXPECT_THAT(count_down(sandbox, 16), HasSubstr("nested too deeply"));
  });
}

TEST_F(Nesting, KeepsAFailureAndItsCpuTimeFromTheOuterRun) {
  host.on_call = [&](const json::Array& arguments) {
    return describe(sandbox.run(script(arguments.at(0).string()), {}, ScriptKind::kHook, host));
  };
  EXPECT_EQ(run(R"(const inner = ['for (;;);', 'for (;;);', '"x".repeat(1e9);', 'const f = () => f() + 1; f();'];
                   const outcomes = await Promise.all(inner.map((source) => ctx.api.object('a').find(source)));
                   return outcomes.every((outcome) => outcome.startsWith('crashed'));)"),
            "true");
}

// Holds `count` runs in a host call, as a lock in the database would, while `meanwhile` runs.
void with_runs_held(Sandbox& sandbox, int count, const std::function<void()>& meanwhile) {
  net::Loop().run([&] {
    net::Bell arrived;
    net::Latch released;
    FakeHost host;
    host.on_call = [&](const json::Array&) {
      arrived.ring();
      released.wait();
      return json::Value(1);
    };
    net::TaskGroup tasks;
    for (int i = 0; i < count; ++i) {
      tasks.spawn([&] {
        EXPECT_EQ(describe(sandbox.run(script("return ctx.api.object('a').insert();"), {}, ScriptKind::kHook, host)),
                  "1");
      });
      arrived.wait(static_cast<std::uint64_t>(i), net::after(std::chrono::seconds(30)));
    }
    meanwhile();
    released.set();
  });
}

TEST(ProcessPool, DoesNotCountAScriptThatWaitsForItsHost) {
  Sandbox sandbox({.running = 1, .children = 4});
  FakeHost host;
  with_runs_held(sandbox, 3,
                 [&] { EXPECT_EQ(describe(sandbox.run(script("return 2;"), {}, ScriptKind::kHook, host)), "2"); });
}

TEST(ProcessPool, IsUnavailablePastItsTotalAndItsWait) {
  Sandbox sandbox({.children = 2, .wait = milliseconds(50)});
  FakeHost host;
  with_runs_held(sandbox, 2, [&] { EXPECT_THROW(sandbox.run(script(""), {}, ScriptKind::kHook, host), Unavailable); });
  net::Loop().run([&] { EXPECT_EQ(describe(sandbox.run(script("return 2;"), {}, ScriptKind::kHook, host)), "2"); });
}

TEST(ProcessPool, EndsItsChildren) {
  {
    Sandbox sandbox;
    with_runs_held(sandbox, 2, [] { EXPECT_EQ(children_of().size(), 2); });
  }
  EXPECT_THAT(children_of(), IsEmpty());
}

}  // namespace
}  // namespace lockstep::scripts
