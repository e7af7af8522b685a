#include <cerrno>
#include <csignal>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "net/sync.h"
#include "scripts/child.h"
#include "scripts/confine.h"
#include "scripts/support.h"
#include "scripts/wire.h"

namespace lockstep::scripts {
namespace {

using Runaways = SandboxTest;

// One call of a built-in that never consults the interrupt handler.
constexpr std::string_view kDeaf = "'a'.repeat(2e6).indexOf('a'.repeat(1e6) + 'b');";

TEST_F(Runaways, AreStoppedAndTheirChildServesOn) {
  constexpr std::pair<std::string_view, std::string_view> kCases[] = {
      {"for (;;) try { for (;;); } catch {}", "CPU time"},
      {"for (;;) await null;", "CPU time"},
      {"for (;;) new Promise(() => { for (;;); });", "CPU time"},
      {"for (;;) ctx.crypto.randomUUID();", "CPU time"},
      {"return { toJSON() { for (;;); } };", "CPU time"},
      {"/^(a+)+$/.test('a'.repeat(50) + 'b');", "CPU time"},
      {"const f = () => f() + 1; f();", "stack overflow"},
      {"for (const all = []; ; ) try { all.push(new ArrayBuffer(1e6)); } catch {}", "memory"},
      {"'x'.repeat(1e9);", "memory"},
      {"await new Promise(() => {});", "never settles"},
  };
  run("");
  const auto children = children_of();
  for (const auto& [source, want] : kCases) {
    EXPECT_THAT(run(source), testing::AllOf(StartsWith("crashed: "), HasSubstr(want))) << source;
    EXPECT_EQ(run("return 1;"), "1");
  }
  EXPECT_EQ(children_of(), children);
}

TEST_F(Runaways, AreHeldToTheirOwnLimits) {
  SandboxScript small = script("return new ArrayBuffer(2e6).byteLength;");
  EXPECT_EQ(describe(outcome_of(small)), "2000000");
  small.memory_bytes = 1'000'000;
  EXPECT_THAT(describe(outcome_of(small)), HasSubstr("memory"));

  // Garbage does not count, even in cycles.
  small.source = "for (let i = 0; i < 30000; i++) { const a = {}; a.a = a; } return 1;";
  EXPECT_EQ(describe(outcome_of(small, "{}", ScriptKind::kAction)), "1");

  SandboxScript large = script("return 'x'.repeat(13e6);");
  large.memory_bytes = 200'000'000;
  EXPECT_THAT(describe(outcome_of(large, "{}", ScriptKind::kAction)), HasSubstr("too large"));
}

TEST_F(Runaways, AreKilledIfDeafWhileOthersAreServed) {
  std::vector<std::string> ended;
  loop.run([&] {
    net::TaskGroup tasks;
    net::Latch started;
    FakeHost announcing;
    announcing.on_call = [&](const json::Array&) {
      started.set();
      return json::Value();
    };
    SandboxScript deaf = script("await ctx.api.object('a').find();" + std::string(kDeaf));
    deaf.cpu_time = milliseconds(1000);
    tasks.spawn([&] { ended.push_back(describe(sandbox.run(deaf, {}, ScriptKind::kHook, announcing))); });
    started.wait();
    ended.push_back(describe(sandbox.run(script("return 1;"), {}, ScriptKind::kHook, host)));
    tasks.wait();
  });
  EXPECT_THAT(ended, ElementsAre("1", "crashed: it passed its limit of CPU time, and its process was killed"));
  EXPECT_EQ(children_of().size(), 1);
}

TEST_F(Runaways, TakeTheRunsAroundThemIfKilled) {
  host.on_call = [&](const json::Array&) { return describe(sandbox.run(script(kDeaf), {}, ScriptKind::kHook, host)); };
  EXPECT_THAT(run("await ctx.api.object('a').find();"), HasSubstr("nested"));
  EXPECT_EQ(run("return 1;"), "1");
}

TEST_F(Runaways, AreNotConfusedWithAScriptThatGetsNoCpu) {
  run("");
  const pid_t child = children_of().at(0);
  kill(child, SIGSTOP);
  loop.spawn([child] {
    net::sleep_for(milliseconds(700));
    kill(child, SIGCONT);
  });
  EXPECT_EQ(run("return 1;"), "1");
}

TEST_F(Runaways, MeetALimitOnTheClock) {
  Sandbox hasty({.clock = milliseconds(100)});
  host.on_call = [](const json::Array&) {
    net::sleep_for(milliseconds(30));
    return json::Value();
  };
  loop.run([&] {
    for (const char* source : {"for (;;) await ctx.api.object('a').find();", "for (;;);"}) {
      EXPECT_THAT(describe(hasty.run(script(source), {}, ScriptKind::kAction, host)), HasSubstr("on the clock"))
          << source;
    }
  });
}

using Children = SandboxTest;

TEST_F(Children, StartOnDemandWithNothingOfTheServers) {
  const int inheritable = dup(STDERR_FILENO);
  EXPECT_THAT(children_of(), IsEmpty());
  run("");
  close(inheritable);
  const std::filesystem::path process = fmt::format("/proc/{}", children_of().at(0));
  EXPECT_EQ(read_file(process / "environ"), "");
  EXPECT_THAT(read_file(process / "status"), HasSubstr("Seccomp:\t2"));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(process / "fd"), {}), 1);
}

TEST_F(Children, AreReplacedIfTheyDieWhileIdle) {
  run("");
  const pid_t child = children_of().at(0);
  kill(child, SIGKILL);
  siginfo_t ending{};
  waitid(P_PID, static_cast<id_t>(child), &ending, WEXITED | WNOWAIT);
  EXPECT_EQ(run("return 1;"), "1");
}

TEST_F(Children, DieWithTheThreadThatStartedThem) {
  std::optional<Child> child;
  {
    net::Loop starter;
    starter.run([&] {
      std::chrono::nanoseconds cpu_left = std::chrono::seconds(10);
      EXPECT_EQ(child.emplace().receive(net::kNever, cpu_left).tag, Tag::kReady);
    });
  }
  siginfo_t ending{};
  waitid(P_ALL, 0, &ending, WEXITED | WNOWAIT);
  EXPECT_EQ(ending.si_status, SIGKILL);
}

// Exits with 0 if all that a script must not do is denied.
[[noreturn]] void try_everything_confined() {
  if (!confine(kChildSocket)) _exit(2);
  const auto denied = [](long result) { return result == -1 && errno == EPERM; };
  const bool all = denied(open("/proc/self/exe", O_RDONLY)) && denied(socket(AF_INET, SOCK_STREAM, 0)) &&
                   denied(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)) && denied(execl("/nonexistent", "a", nullptr)) &&
                   denied(kill(0, 0)) && denied(write(STDERR_FILENO, "", 0)) &&
                   mmap(nullptr, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED;
  _exit(all ? 0 : 1);
}

TEST(Confinement, DeniesFilesNetworkAndProcesses) {
  EXPECT_EXIT(try_everything_confined(), testing::ExitedWithCode(0), "");
}

TEST(Confinement, SaysSoIfItCannotBeHad) {
  // The first filter denies what the second needs.
  EXPECT_EXIT(_exit(confine(kChildSocket) && !confine(kChildSocket) ? 0 : 1), testing::ExitedWithCode(0), "");
}

TEST(Inbox, TakesOneBoundedMessageInAnyPieces) {
  const std::string bytes = frame(Tag::kDone, {"ab", "c"});
  Inbox inbox(3);
  for (const char& byte : bytes) {
    EXPECT_FALSE(inbox.take());
    EXPECT_TRUE(inbox.add({&byte, 1}));
  }
  EXPECT_EQ(inbox.take().value().body, "abc");
  EXPECT_FALSE(Inbox(2).add(bytes));
  EXPECT_FALSE(Inbox(3).add(bytes + "d"));
}

}  // namespace
}  // namespace lockstep::scripts
