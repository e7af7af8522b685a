#include "repository/filesystem.h"

#include <array>
#include <csignal>
#include <fstream>

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/scope_exit.h"
#include "json/canonical.h"
#include "json/parse.h"
#include "json/write.h"
#include "repository/fixtures.h"

namespace lockstep::repository {
namespace {

namespace fs = std::filesystem;
using repository_contract::after;
using repository_contract::body;
using repository_contract::save;
using repository_contract::Seqs;
using repository_contract::seqs_of;
using repository_contract::take;

constexpr std::chrono::hours kNever{24};

void write_text(const fs::path& path, std::string_view text, std::ios::openmode mode = std::ios::trunc) {
  fs::create_directories(path.parent_path());
  std::ofstream(path, mode) << text;
}

class Filesystem : public testing::Test {
 protected:
  // By default it notices nothing by itself.
  void reopen(const FilesystemOptions& options = {.sweep_interval = kNever, .use_inotify = false}) {
    repo.emplace(root, options);
  }

  void SetUp() override { reopen(); }

  TemporaryDirectory directory;
  fs::path root = directory.path() / "metadata";
  fs::path log = root / ".objectstack/.log/main.jsonl";
  fs::path file = root / "doc/a.json";
  std::optional<FilesystemRepository> repo;
};

TEST_F(Filesystem, FirstWriteMakesTheLayout) {
  EXPECT_THROW(repo->put(doc("a"), body(1), after("sha256:0")), Conflict);
  EXPECT_FALSE(fs::exists(root));
  save(*repo, doc("a"), json::parse(R"({"z": [1.50, {"k": []}], "a": {}})"));
  EXPECT_EQ(read_file(file), "{\n  \"z\": [\n    1.50,\n    {\n      \"k\": []\n    }\n  ],\n  \"a\": {}\n}\n");
  EXPECT_EQ(read_file(log), json::to_string(to_json(repo->history(doc("a"), {}).at(0))) + "\n");
  EXPECT_EQ(read_file(root / ".objectstack/format"), "1\n");
  EXPECT_EQ(std::distance(fs::directory_iterator(root / "doc"), {}), 1);
}

TEST_F(Filesystem, ReopensAsItWas) {
  const Item item = repo->put(doc("a"), body(1), {std::nullopt, "ada", "Two\nlines", "editor"});
  repo->remove(doc("b"), after(save(*repo, doc("b"), body(2)).hash));
  const auto events = take(*repo->watch({}, 0), 3);
  reopen();
  EXPECT_EQ(take(*repo->watch({}, 0), 3), events);
  EXPECT_EQ(repo->get(doc("a")).value().body, item.body);
  EXPECT_EQ(repo->get(doc("a")).value().message, item.message);
  EXPECT_EQ(save(*repo, doc("b"), body(2)).seq, 4);
  EXPECT_EQ(repo->history(doc("b"), {}).back().version, 3);
}

TEST_F(Filesystem, RefusesWhatHasNoPlaceInTheTree) {
  const std::string names[] = {
      "", "..", "../out", "a/b", "a\\b", ".objectstack", {"a\0b", 3}, "\xFF", std::string(251, 'x')};
  for (const std::string& name : names) {
    for (const Ref& ref : {doc(name), Ref{"env", name, "a"}, Ref{name, "doc", "a"}}) {
      EXPECT_THROW(repo->put(ref, body(1), {}), Error) << ref;
      EXPECT_FALSE(repo->get(ref));
    }
  }
  json::Value too_deep;
  for (std::size_t depth = 0; depth <= json::kDeepest; ++depth) too_deep = json::Array{too_deep};
  EXPECT_THROW(repo->put(doc("a"), too_deep, {}), Error);
  EXPECT_TRUE(fs::is_empty(directory.path()));
  EXPECT_EQ(save(*repo, doc(std::string(250, 'x')), body(1)).seq, 1);
}

TEST_F(Filesystem, RefusesASecondUserAndAnUnknownFormat) {
  FilesystemRepository early(root, {.sweep_interval = kNever});
  save(*repo, doc("a"), body(1));
  EXPECT_THROW(FilesystemRepository{root}, Unavailable);
  EXPECT_THROW(save(early, doc("b"), body(1)), Unavailable);
  repo.reset();
  EXPECT_THROW(save(early, doc("b"), body(1)), Unavailable);
  write_text(root / ".objectstack/format", "2\n");
  EXPECT_THROW(reopen(), Unavailable);
}

// The last write reached its file, and any part of its line, from none to all but the newline, reached the log.
TEST_F(Filesystem, RecoversFromACrashAnywhereInTheLastLine) {
  const Item first = save(*repo, doc("a"), body(1));
  const std::size_t line_start = fs::file_size(log);
  const Item second = save(*repo, doc("a"), body(2));
  const std::string whole = read_file(log).value();
  for (const std::size_t size : {line_start, line_start + 1, line_start + 100, whole.size() - 2, whole.size() - 1}) {
    SCOPED_TRACE(size - line_start);
    repo.reset();
    write_text(log, whole.substr(0, size));
    reopen();
    EXPECT_EQ(repo->get(doc("a")).value().body, body(2));
    save(*repo, doc("b"), body(static_cast<int>(size)));
    const auto events = take(*repo->watch({}, 0), 3);
    EXPECT_EQ(seqs_of(events), (Seqs{1, 2, 3}));
    EXPECT_EQ(events[1].parent_hash, first.hash);
    EXPECT_EQ(events[1].hash, second.hash);
    EXPECT_EQ(events[1].source, size == whole.size() - 1 ? "contract" : "fs");
    reopen();
    EXPECT_EQ(take(*repo->watch({}, 0), 3), events);
    fs::remove(root / "doc/b.json");
  }
}

[[noreturn]] void write_until_killed(const fs::path& root, int receipts) {
  try {
    FilesystemRepository repo(root);
    for (int n = 0;; ++n) {
      const std::int64_t seq = save(repo, doc("a"), body(n)).seq;
      if (::write(receipts, &seq, sizeof seq) < 0) break;
    }
  } catch (const std::exception& error) {
    ADD_FAILURE() << error.what();
  }
  ::_exit(1);
}

TEST_F(Filesystem, KeepsEveryAcknowledgedWriteOfAKilledProcess) {
  for (int round = 1; round <= 10; ++round) {
    repo.reset();
    std::array<int, 2> receipts{};
    ASSERT_EQ(::pipe(receipts.data()), 0);
    const pid_t child = ::fork();
    ASSERT_GE(child, 0);
    if (child == 0) write_until_killed(root, receipts[1]);
    ::close(receipts[1]);
    std::int64_t acknowledged = 0;
    for (int count = 1; ::read(receipts[0], &acknowledged, sizeof acknowledged) > 0; ++count) {
      if (count != 3) continue;
      std::this_thread::sleep_for(std::chrono::microseconds(round * 170));
      ::kill(child, SIGKILL);
    }
    ::close(receipts[0]);
    int status = 0;
    ::waitpid(child, &status, 0);
    ASSERT_TRUE(WIFSIGNALED(status));

    reopen();
    Event last;
    for (const Event& event : repo->history(doc("a"), {})) {
      ASSERT_EQ(event.seq, last.seq + 1);
      ASSERT_EQ(event.parent_hash, last.hash);
      last = event;
    }
    EXPECT_GE(last.seq, acknowledged);
    EXPECT_EQ(last.hash, json::version_hash(json::parse(read_file(file).value())));
  }
}

TEST_F(Filesystem, TakesBackAWriteThatTheLogHasNoRoomFor) {
  const Item item = save(*repo, doc("a"), body(1));
  {
    rlimit before{};
    ::getrlimit(RLIMIT_FSIZE, &before);
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    const base::ScopeExit restore([&] {
      ::setrlimit(RLIMIT_FSIZE, &before);
      std::signal(SIGXFSZ, handler);
    });
    const rlimit full{fs::file_size(log) + 10, before.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &full);
    EXPECT_THROW(save(*repo, doc("a"), body(2)), std::system_error);
    EXPECT_THROW(save(*repo, doc("b"), body(2)), std::system_error);
    EXPECT_THROW(repo->remove(doc("a"), after(item.hash)), std::system_error);
  }
  EXPECT_EQ(save(*repo, doc("c"), body(3)).seq, 2);
  reopen();
  EXPECT_EQ(repo->get(doc("a")).value().seq, item.seq);
  EXPECT_FALSE(repo->get(doc("b")));
}

TEST_F(Filesystem, SkipsLinesThatAreNotNewEvents) {
  save(*repo, doc("a"), body(1));
  repo.reset();
  const std::string repeated = read_file(log).value();
  const Event escaping{.seq = 7, .ref = doc("../../out"), .hash = "sha256:0"};
  write_text(log, "<<<<<<< HEAD\n\n{}\n" + repeated + json::to_string(to_json(escaping)) + "\n", std::ios::app);
  reopen();
  save(*repo, doc("a"), body(2));
  EXPECT_EQ(seqs_of(take(*repo->watch({}, 0), 2)), (Seqs{1, 2}));
}

TEST_F(Filesystem, ReplaysManyPagesAndALineLongerThanOne) {
  std::optional<std::string> parent;
  for (int n = 0; n < 40; ++n) {
    const std::string message(n == 20 ? 200'000 : 9'000, 'x');
    parent = repo->put(doc("a"), body(n), {.parent_version = parent, .message = message}).hash;
  }
  reopen();
  std::int64_t seq = 10;
  for (const Event& event : take(*repo->watch({}, seq), 30)) EXPECT_EQ(event.seq, ++seq);
}

TEST_F(Filesystem, LogDamagedWhileOpenIsAnError) {
  save(*repo, doc("a"), body(1));
  save(*repo, doc("a"), body(2));
  write_text(log, "?", std::ios::in);
  EXPECT_THROW(take(*repo->watch({}, 0), 1), Unavailable);
  fs::resize_file(log, 10);
  EXPECT_THROW(take(*repo->watch({}, 0), 1), Unavailable);
  EXPECT_THROW(repo->history(doc("a"), {}), Unavailable);
  EXPECT_THROW(save(*repo, doc("a"), body(3)), Unavailable);
  EXPECT_EQ(json::parse(read_file(file).value()), body(2));
}

TEST_F(Filesystem, WriteConflictsWithAnOutsideEditNotYetNoticed) {
  const Item item = save(*repo, doc("a"), body(1));
  write_text(file, R"({"n": 2})");
  EXPECT_THROW(repo->put(doc("a"), body(3), after(item.hash)), Conflict);
  EXPECT_EQ(repo->get(doc("a")).value().body, body(2));
}

TEST_F(Filesystem, OpeningLogsWhatChangedWhileItWasClosed) {
  for (const char* name : {"a", "broken", "gone", "same"}) save(*repo, doc(name), body(1));
  repo.reset();
  write_text(file, R"({"n": 2})");
  write_text(root / "doc/broken.json", "{");
  fs::remove(root / "doc/gone.json");
  write_text(root / "doc/new.json", "{}");
  write_text(root / "doc/same.json", R"({"n":1.0})");
  reopen();
  const auto watch = repo->watch({}, 4);
  std::string seen;
  for (const Event& event : take(*watch, 4)) seen.append(name_of(event.op)).append(" " + event.ref.name + ";");
  EXPECT_EQ(seen, "update a;delete broken;delete gone;create new;");
  EXPECT_FALSE(watch->next(std::chrono::milliseconds(0)));
  EXPECT_EQ(read_file(root / "doc/broken.json"), "{");
}

// Inotify and the sweep must each be enough.
class OutsideEdits : public Filesystem, public testing::WithParamInterface<FilesystemOptions> {};

TEST_P(OutsideEdits, BecomeEvents) {
  fs::create_directory(root);
  reopen(GetParam());
  const auto watch = repo->watch({}, std::nullopt);
  const auto expect = [&](Op op, const Ref& ref) {
    const Event event = take(*watch, 1)[0];
    EXPECT_EQ(event.op, op);
    EXPECT_EQ(event.ref, ref);
    EXPECT_EQ(event.actor, "fs");
    EXPECT_EQ(event.source, "fs");
  };
  write_text(file, R"({"n": 1})");
  expect(Op::create, doc("a"));
  write_text(file, R"({"n": 2})");
  expect(Op::update, doc("a"));

  for (const char* ignored : {"doc/.hidden.json", ".git/x.json", "doc/notes.txt", "top.json", "doc/d.json/x.json"}) {
    write_text(root / ignored, "{}");
  }
  write_text(file, R"({"n": )");
  write_text(root / "view/b.json", "{}");
  expect(Op::create, {"env", "view", "b"});
  EXPECT_EQ(repo->get(doc("a")).value().body, body(2));

  fs::remove(file);
  expect(Op::remove, doc("a"));
  fs::rename(root / "view", directory.path() / "elsewhere");
  expect(Op::remove, {"env", "view", "b"});
}

INSTANTIATE_TEST_SUITE_P(By, OutsideEdits,
                         testing::Values(FilesystemOptions{.sweep_interval = kNever},
                                         FilesystemOptions{.sweep_interval = std::chrono::milliseconds(10),
                                                           .use_inotify = false}),
                         [](const auto& test) { return test.param.use_inotify ? "inotify" : "sweep"; });

TEST_F(Filesystem, NoticesAnEditOfAFileThatItHadStoppedReading) {
  save(*repo, doc("a"), body(1));
  const FileTree tree(root, "env");
  ASSERT_TRUE(eventually([&] { return tree.settled_stamp(doc("a")).has_value(); }));
  reopen({.sweep_interval = std::chrono::milliseconds(10), .use_inotify = false});
  const auto modified = fs::last_write_time(file);
  write_text(file, file_text_of(body(2)), std::ios::in);
  fs::last_write_time(file, modified);
  EXPECT_EQ(take(*repo->watch({}, 1), 1)[0].hash, json::version_hash(body(2)));
}

}  // namespace
}  // namespace lockstep::repository
