#include "repository_contract/contract.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <set>

#include "base/scope_exit.h"
#include "json/canonical.h"
#include "json/parse.h"
#include "repository_contract/model.h"
#include "repository_contract/support.h"

namespace lockstep::repository_contract {

using repository::Event;
using repository::Item;
using repository::Op;
using repository::Ref;

// Every instantiation refers to this, which is what makes a linker take this file, and so the tests, from the archive.
std::ostream& operator<<(std::ostream& out, const Implementation& implementation) { return out << implementation.name; }

void RepositoryContract::SetUp() {
  subject_ = GetParam().make();
  if (IsSkipped()) return;
  ASSERT_TRUE(subject_.repository);
}

TEST_P(RepositoryContract, StartsEmpty) {
  EXPECT_FALSE(repo().get(doc("a")));
  EXPECT_FALSE(repo().get_by_hash(doc("a"), json::version_hash(body(1))));
  EXPECT_TRUE(repo().list({.org = org()}).empty());
  EXPECT_TRUE(repo().history(doc("a"), {}).empty());
}

TEST_P(RepositoryContract, ListsInOrderOfRefAndFilters) {
  for (const Ref& ref : {view("a_b"), doc("b"), doc("axb"), doc("a_b")}) save(repo(), ref, body(1));
  const std::pair<repository::ListFilter, std::vector<Ref>> cases[] = {
      {{}, {doc("a_b"), doc("axb"), doc("b"), view("a_b")}},
      {{.org = org(), .type = "view"}, {view("a_b")}},
      {{.name_contains = "a_"}, {doc("a_b"), view("a_b")}},
      {{.name_contains = "x", .limit = 1}, {doc("axb")}},
      {{.limit = 2}, {doc("a_b"), doc("axb")}},
      {{.limit = 0}, {}},
      {{.org = org() + "_other"}, {}},
  };
  for (const auto& [filter, want] : cases) {
    std::vector<Ref> got;
    for (const repository::Header& header : repo().list(filter)) got.push_back(header.ref);
    EXPECT_EQ(got, want);
  }
}

// 1. Atomic

TEST_P(RepositoryContract, AtomicItemAndEventAgree) {
  const Item first = save(repo(), doc("a"), body(1));
  const Item written = repo().put(doc("a"), body(2), {first.hash, "ada", "Second thoughts", "editor"});
  for (const Item& item : {written, repo().get(doc("a")).value()}) {
    EXPECT_EQ(item.ref, doc("a"));
    EXPECT_EQ(item.body, body(2));
    EXPECT_EQ(item.parent_hash, first.hash);
    EXPECT_EQ(item.authored_by, "ada");
    EXPECT_EQ(item.message, "Second thoughts");
    EXPECT_EQ(item.seq, written.seq);
  }
  const Event event = repo().history(doc("a"), {}).at(1);
  EXPECT_EQ(event.seq, written.seq);
  EXPECT_EQ(event.op, Op::update);
  EXPECT_EQ(event.ref, doc("a"));
  EXPECT_EQ(event.hash, written.hash);
  EXPECT_EQ(event.parent_hash, first.hash);
  EXPECT_EQ(event.actor, "ada");
  EXPECT_EQ(event.message, "Second thoughts");
  EXPECT_TRUE(event.source.ends_with("editor")) << event.source;
}

TEST_P(RepositoryContract, AtomicReadersNeverSeeOneWithoutTheOther) {
  constexpr int kWrites = 30;
  save(repo(), doc("a"), body(0));
  const auto watch = repo().watch({org()}, 0);
  std::atomic<bool> writing = true;
  const auto write = [&] {
    const base::ScopeExit done([&] { writing = false; });
    for (int n = 1; n <= kWrites; ++n) save(repo(), doc("a"), body(n));
  };
  const auto read = [&] {
    do {
      const std::int64_t logged = repo().history(doc("a"), {}).back().seq;
      const Item item = repo().get(doc("a")).value();
      ASSERT_GE(item.seq, logged) << "an event came before its state";
      const auto events = repo().history(doc("a"), {item.seq - 1, 1});
      ASSERT_EQ(events.size(), 1U) << "a state came before its event";
      ASSERT_EQ(events[0].hash, json::version_hash(item.body));
    } while (writing);
  };
  const auto follow = [&] {
    for (int n = 0; n <= kWrites; ++n) {
      const std::int64_t announced = take(*watch, 1)[0].seq;
      ASSERT_GE(repo().get(doc("a")).value().seq, announced) << "a watch announced a state that is not there";
    }
  };
  const std::array<base::FunctionRef<void()>, 3> roles{write, read, follow};
  in_parallel(3, [&](int i) { roles.at(static_cast<std::size_t>(i))(); });
}

// 2. Sequenced

TEST_P(RepositoryContract, SequencedAcrossItemsAndOperations) {
  const Item a = save(repo(), doc("a"), body(1));
  const Item b = save(repo(), view("b"), body(1));
  const std::int64_t removed = repo().remove(view("b"), after(b.hash));
  EXPECT_GT(a.seq, 0);
  EXPECT_GT(b.seq, a.seq);
  EXPECT_GT(removed, b.seq);
  EXPECT_GT(save(repo(), doc("a"), body(2)).seq, removed);
}

TEST_P(RepositoryContract, SequencedHistoryIsReadInRanges) {
  Seqs seqs;
  for (int n = 0; n < 4; ++n) {
    seqs.push_back(save(repo(), doc("a"), body(n)).seq);
    save(repo(), view("a"), body(n));
  }
  EXPECT_EQ(seqs_of(repo().history(doc("a"), {})), seqs);
  EXPECT_EQ(seqs_of(repo().history(doc("a"), {seqs[1]})), (Seqs{seqs[2], seqs[3]}));
  EXPECT_EQ(seqs_of(repo().history(doc("a"), {seqs[0], 2})), (Seqs{seqs[1], seqs[2]}));
  EXPECT_EQ(seqs_of(repo().history(doc("a"), {seqs[3]})), Seqs{});
}

// 3. Guarded

TEST_P(RepositoryContract, GuardedConflictNamesBothVersionsAndChangesNothing) {
  const std::string stale = save(repo(), doc("a"), body(1)).hash;
  const std::string current = save(repo(), doc("a"), body(2)).hash;
  const struct {
    Ref ref;
    std::optional<std::string> expected;
    std::optional<std::string> actual;
  } cases[] = {{doc("a"), stale, current}, {doc("a"), std::nullopt, current}, {doc("missing"), stale, std::nullopt}};
  for (const auto& wrong : cases) {
    for (const auto& conflict : {conflict_of([&] { repo().put(wrong.ref, body(3), after(wrong.expected)); }),
                                 conflict_of([&] { repo().put(wrong.ref, body(2), after(wrong.expected)); }),
                                 conflict_of([&] { repo().remove(wrong.ref, after(wrong.expected)); })}) {
      ASSERT_TRUE(conflict) << wrong.ref;
      EXPECT_EQ(conflict->code(), errors::kMetadataConflict);
      EXPECT_EQ(conflict->expected(), wrong.expected);
      EXPECT_EQ(conflict->actual(), wrong.actual);
    }
  }
  EXPECT_TRUE(conflict_of([&] { repo().remove(doc("missing"), after(std::nullopt)); }));
  EXPECT_EQ(repo().get(doc("a")).value().hash, current);
  EXPECT_EQ(repo().history(doc("a"), {}).size(), 2U);
  EXPECT_TRUE(repo().history(doc("missing"), {}).empty());
}

TEST_P(RepositoryContract, GuardedExactlyOneOfConcurrentWritersWins) {
  constexpr int kWriters = 4;
  std::optional<std::string> parent;
  for (int round = 0; round < 8; ++round) {
    std::atomic<int> winners = 0;
    std::atomic<int> winner = 0;
    const auto value_of = [&](int writer) { return body(round * kWriters + writer); };
    const auto removes = [&](int writer) { return parent && writer == round % kWriters; };
    in_parallel(kWriters, [&](int writer) {
      const auto conflict = conflict_of([&] {
        if (removes(writer)) {
          repo().remove(doc("a"), after(parent));
        } else {
          repo().put(doc("a"), value_of(writer), after(parent));
        }
      });
      if (conflict) return;
      ++winners;
      winner = writer;
    });
    ASSERT_EQ(winners, 1) << "round " << round;
    parent = removes(winner) ? std::nullopt : std::optional(json::version_hash(value_of(winner)));
    const auto item = repo().get(doc("a"));
    ASSERT_EQ(item ? std::optional(item->hash) : std::nullopt, parent);
    ASSERT_EQ(std::ssize(repo().history(doc("a"), {})), round + 1);
  }
}

// 4. Content-addressed

TEST_P(RepositoryContract, ContentAddressedByTheVersionHash) {
  constexpr std::pair<std::string_view, std::string_view> kCases[] = {
      {R"({"name": "hash_one", "label": "One"})",
       "sha256:3c4c36c7b5e8522b933d4a4987692c1a3e318934c5b53e62c9ab2c8b8464d8b5"},
      {R"({"name":"hash_two","label":"Caf\u00e9 \"\ud83d\ude00\"\/\n\u001F"})",
       "sha256:1777158c256252b67bcdfde0bc0f39d8d769f57679457752c59ea7de73aee819"},
      {R"({"object":"x","records":[{"b":1.50,"B":1e21,"10":-0.0,"9":1E-7,"a":[2.0,null,1e3]}]})",
       "sha256:3afaa6f38dbdbd917af02e8388702437b0569b62ac91fc3074a3ef3bef95ede5"},
  };
  for (const auto& [text, hash] : kCases) {
    EXPECT_EQ(save(repo(), doc("a"), json::parse(text)).hash, hash) << text;
    EXPECT_EQ(json::version_hash(repo().get(doc("a")).value().body), hash) << text;
    EXPECT_EQ(json::version_hash(repo().get_by_hash(doc("a"), hash).value().body), hash) << text;
    EXPECT_FALSE(repo().get_by_hash(doc("b"), hash));
  }
  EXPECT_FALSE(repo().get_by_hash(doc("a"), json::version_hash(body(1))));
}

TEST_P(RepositoryContract, ContentAddressedUnchangedBodyLogsNothing) {
  const Item first = save(repo(), doc("a"), json::parse(R"({"x": 1, "y": 2})"));
  const Item again = repo().put(doc("a"), json::parse(R"({"y": 2.0, "x": 1})"), {first.hash, "someone_else"});
  EXPECT_EQ(again.hash, first.hash);
  EXPECT_EQ(again.seq, first.seq);
  EXPECT_EQ(again.authored_by, first.authored_by);
  EXPECT_EQ(repo().history(doc("a"), {}).size(), 1U);
}

// 5. Ordered

TEST_P(RepositoryContract, OrderedWatchesMissNoConcurrentCommit) {
  const auto first = repo().watch({org()}, std::nullopt);
  const auto second = repo().watch({}, std::nullopt);
  std::mutex mutex;
  std::set<std::int64_t> committed;
  Seqs seen_meanwhile;
  in_parallel(4, [&](int i) {
    if (i == 0) {
      seen_meanwhile = seqs_of(take(*first, 30));
      return;
    }
    for (int n = 0; n < 10; ++n) {
      const std::int64_t seq = save(repo(), doc("writer_" + std::to_string(i)), body(n)).seq;
      const std::lock_guard lock(mutex);
      EXPECT_TRUE(committed.insert(seq).second) << "two commits share seq " << seq;
    }
  });
  const Seqs want(committed.begin(), committed.end());
  EXPECT_EQ(seen_meanwhile, want);
  EXPECT_EQ(seqs_of(take(*second, want.size())), want);
  EXPECT_FALSE(first->next(std::chrono::milliseconds(0)));
}

TEST_P(RepositoryContract, OrderedWatchGivesWhatMatchesAsHistoryHasIt) {
  const auto by_type = repo().watch({org(), "doc"}, std::nullopt);
  const auto by_name = repo().watch({org(), "", "a"}, std::nullopt);
  const auto by_ref = repo().watch({org(), "doc", "a"}, std::nullopt);
  const Item other_name = save(repo(), doc("ab"), body(1));
  const Item other_type = save(repo(), view("a"), body(1));
  const Item item = save(repo(), doc("a"), body(1));
  const std::int64_t removed = repo().remove(doc("a"), after(item.hash));
  EXPECT_EQ(seqs_of(take(*by_type, 3)), (Seqs{other_name.seq, item.seq, removed}));
  EXPECT_EQ(seqs_of(take(*by_name, 3)), (Seqs{other_type.seq, item.seq, removed}));
  EXPECT_EQ(take(*by_ref, 2), repo().history(doc("a"), {}));
}

// 6. Resumable

TEST_P(RepositoryContract, ResumableFromEverySeq) {
  Seqs seqs{0};
  for (int n = 0; n < 4; ++n) seqs.push_back(save(repo(), doc(n % 2 == 0 ? "a" : "b"), body(n)).seq);
  std::vector<std::unique_ptr<repository::Watch>> watches;
  for (const std::int64_t since : seqs) watches.push_back(repo().watch({org()}, since));
  seqs.push_back(save(repo(), doc("live"), body(1)).seq);
  for (const auto& watch : watches) {
    seqs.erase(seqs.begin());
    EXPECT_EQ(seqs_of(take(*watch, seqs.size())), seqs);
  }
}

TEST_P(RepositoryContract, ResumableWithoutSinceGivesLiveEventsOnce) {
  const std::int64_t old = save(repo(), doc("a"), body(0)).seq;
  const auto watch = repo().watch({org()}, std::nullopt);
  const Seqs live{save(repo(), doc("a"), body(1)).seq, save(repo(), doc("a"), body(2)).seq};
  Seqs got = seqs_of(take(*watch, 2));
  if (got[0] == old) got = {got[1], take(*watch, 1)[0].seq};  // An older event may come.
  EXPECT_EQ(got, live);
}

TEST_P(RepositoryContract, ResumableWhileOthersCommit) {
  constexpr int kEach = 40;
  std::array<Seqs, 3> committed;
  const auto commit = [&](std::size_t writer) {
    const Ref ref = doc("writer_" + std::to_string(writer));
    for (int n = 0; n < kEach; ++n) committed.at(writer).push_back(save(repo(), ref, body(n)).seq);
  };
  commit(0);
  Seqs steady;
  Seqs reconnecting;
  in_parallel(4, [&](int i) {
    if (i == 0) {
      steady = seqs_of(take(*repo().watch({org()}, 0), 3UL * kEach));
    } else if (i == 3) {
      while (reconnecting.size() < 3UL * kEach) {
        const auto watch = repo().watch({org()}, reconnecting.empty() ? 0 : reconnecting.back());
        for (const Event& event : take(*watch, 15)) reconnecting.push_back(event.seq);
      }
    } else {
      commit(static_cast<std::size_t>(i));
    }
  });
  Seqs want;
  for (const Seqs& seqs : committed) want.insert(want.end(), seqs.begin(), seqs.end());
  std::sort(want.begin(), want.end());
  EXPECT_EQ(steady, want);
  EXPECT_EQ(reconnecting, want);
}

// 7. Tombstoned

TEST_P(RepositoryContract, TombstonedItemIsGoneAndItsHistoryStays) {
  const Item item = save(repo(), doc("a"), body(1));
  const std::int64_t seq = repo().remove(doc("a"), {item.hash, "ada", "Not needed", "editor"});
  EXPECT_FALSE(repo().get(doc("a")));
  EXPECT_TRUE(repo().list({.org = org()}).empty());
  const auto events = repo().history(doc("a"), {});
  ASSERT_EQ(seqs_of(events), (Seqs{item.seq, seq}));
  EXPECT_EQ(events[1].op, Op::remove);
  EXPECT_EQ(events[1].hash, std::nullopt);
  EXPECT_EQ(events[1].parent_hash, item.hash);
  EXPECT_EQ(events[1].actor, "ada");
  EXPECT_EQ(events[1].message, "Not needed");
}

TEST_P(RepositoryContract, TombstonedNameCanBeCreatedAgain) {
  const Item item = save(repo(), doc("a"), body(1));
  repo().remove(doc("a"), after(item.hash));
  EXPECT_TRUE(conflict_of([&] { repo().put(doc("a"), body(2), after(item.hash)); }));
  EXPECT_EQ(repo().put(doc("a"), body(1), after(std::nullopt)).parent_hash, std::nullopt);
  const auto events = repo().history(doc("a"), {});
  ASSERT_EQ(events.size(), 3U);
  EXPECT_EQ(events[2].op, Op::create);
  EXPECT_EQ(events[2].version.value_or(3), 3);
}

// The model

TEST_P(RepositoryContract, AgreesWithTheModel) { check_against_model(repo(), org(), 1, 300); }

// With --gtest_shuffle, each run and each --gtest_repeat has a new seed; --gtest_random_seed brings one back.
TEST_P(RepositoryContract, AgreesWithTheModelOnAnotherSeed) {
  const int seed = GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 2;
  check_against_model(repo(), org(), static_cast<std::uint32_t>(seed), 300);
}

}  // namespace lockstep::repository_contract
