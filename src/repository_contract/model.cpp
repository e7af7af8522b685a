#include "repository_contract/model.h"

#include <map>
#include <random>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "json/canonical.h"
#include "repository_contract/support.h"

namespace lockstep::repository_contract {
namespace {

using repository::Event;
using repository::Op;
using repository::Ref;
using Hash = std::optional<std::string>;
using Lines = std::vector<std::string>;

// What the contract fixes about an event.
std::string describe(const Event& event) {
  return fmt::format("{} {} {}/{} {} -> {}", event.seq, name_of(event.op), event.ref.type, event.ref.name,
                     event.parent_hash.value_or("none"), event.hash.value_or("none"));
}

Lines describe(const std::vector<Event>& events) {
  Lines lines;
  for (const Event& event : events) lines.push_back(describe(event));
  return lines;
}

class ModelRun {
 public:
  ModelRun(repository::Repository& repo, std::string org, std::uint32_t seed)
      : repo_(repo), org_(std::move(org)), random_(seed) {}

  void step() {
    const Ref ref{org_, one_of({"doc", "view"}), one_of({"alpha", "al_pha", "beta"})};
    const std::size_t roll = below(20);
    if (roll < 8) return put(ref);
    if (roll < 11) return remove(ref);
    if (roll < 15) return get(ref);
    if (roll < 17) return list();
    if (roll < 19) return history(ref);
    open_watch(ref);
  }

  // One last event that a watch must deliver shows that it has nothing else to deliver first.
  void drain_watches() {
    for (const Reader& reader : readers_) write(reader.ref, body(-1 - static_cast<int>(log_.size())), hash(reader.ref));
    for (const Reader& reader : readers_) {
      const std::vector<Event> want = logged(reader.filter, reader.since);
      ASSERT_EQ(describe(take(*reader.watch, want.size())), describe(want)) << "watch since " << reader.since;
    }
  }

 private:
  struct Reader {
    Ref ref;  // Matches the filter.
    repository::WatchFilter filter;
    std::int64_t since;
    std::unique_ptr<repository::Watch> watch;
  };

  std::size_t below(std::size_t bound) { return random_() % bound; }
  std::string one_of(std::initializer_list<std::string> choices) { return choices.begin()[below(choices.size())]; }
  json::Value any_body() { return body(static_cast<int>(below(4))); }
  std::int64_t any_seq() { return log_.empty() || below(3) == 0 ? 0 : log_[below(log_.size())].seq; }
  std::optional<std::size_t> any_limit() { return below(2) == 0 ? std::nullopt : std::optional(1 + below(3)); }

  Hash any_parent(const Ref& ref) {
    if (below(4) != 0) return hash(ref);
    return below(2) == 0 ? Hash() : json::version_hash(any_body());
  }

  std::map<Ref, Event> live() const {
    std::map<Ref, Event> last;
    for (const Event& event : log_) last[event.ref] = event;
    std::erase_if(last, [](const auto& entry) { return !entry.second.hash; });
    return last;
  }

  Hash hash(const Ref& ref) const { return live()[ref].hash; }

  std::vector<Event> logged(const repository::WatchFilter& filter, std::int64_t since) const {
    std::vector<Event> events;
    for (const Event& event : log_) {
      if (event.seq > since && (filter.type.empty() || filter.type == event.ref.type) &&
          (filter.name.empty() || filter.name == event.ref.name)) {
        events.push_back(event);
      }
    }
    return events;
  }

  // The repository chooses each seq; the model requires only that it rises.
  void record(const Event& event) {
    ASSERT_GT(event.seq, log_.empty() ? 0 : log_.back().seq);
    log_.push_back(event);
  }

  void expect_conflict(const Ref& ref, const Hash& parent, base::FunctionRef<void()> attempt) const {
    const auto conflict = conflict_of(attempt);
    ASSERT_TRUE(conflict) << ref;
    EXPECT_EQ(conflict->expected(), parent);
    EXPECT_EQ(conflict->actual(), hash(ref));
  }

  void write(const Ref& ref, const json::Value& value, const Hash& parent) {
    const repository::Item item = repo_.put(ref, value, after(parent));
    ASSERT_EQ(item.hash, json::version_hash(value));
    if (item.hash == parent) {
      EXPECT_EQ(item.seq, live()[ref].seq);
    } else {
      record({item.seq, parent ? Op::update : Op::create, ref, item.hash, parent});
    }
  }

  void put(const Ref& ref) {
    const json::Value value = any_body();
    const Hash parent = any_parent(ref);
    if (parent == hash(ref)) return write(ref, value, parent);
    expect_conflict(ref, parent, [&] { repo_.put(ref, value, after(parent)); });
  }

  void remove(const Ref& ref) {
    const Hash parent = any_parent(ref);
    if (parent && parent == hash(ref)) return record({repo_.remove(ref, after(parent)), Op::remove, ref, {}, parent});
    expect_conflict(ref, parent, [&] { repo_.remove(ref, after(parent)); });
  }

  void get(const Ref& ref) {
    const Event want = live()[ref];
    const auto item = repo_.get(ref);
    ASSERT_EQ(item ? Hash(item->hash) : Hash(), want.hash) << ref;
    if (!item) return;
    EXPECT_EQ(json::version_hash(item->body), want.hash);
    EXPECT_EQ(item->parent_hash, want.parent_hash);
    EXPECT_EQ(item->seq, want.seq);
    EXPECT_TRUE(repo_.get_by_hash(ref, item->hash));
  }

  void list() {
    const repository::ListFilter filter{org_, one_of({"", "doc", "view"}), one_of({"", "al", "l_", "ta"}), any_limit()};
    Lines want;
    for (const auto& [ref, event] : live()) {
      if ((filter.type.empty() || filter.type == ref.type) &&
          ref.name.find(filter.name_contains) != std::string::npos && want.size() != filter.limit) {
        want.push_back(fmt::format("{}/{} {}", ref.type, ref.name, *event.hash));
      }
    }
    Lines got;
    for (const repository::Header& header : repo_.list(filter)) {
      got.push_back(fmt::format("{}/{} {}", header.ref.type, header.ref.name, header.hash));
    }
    EXPECT_EQ(got, want) << "type '" << filter.type << "', name contains '" << filter.name_contains << "'";
  }

  void history(const Ref& ref) {
    const repository::HistoryRange range{any_seq(), any_limit()};
    std::vector<Event> want = logged({org_, ref.type, ref.name}, range.since_seq);
    if (range.limit && want.size() > *range.limit) want.resize(*range.limit);
    EXPECT_EQ(describe(repo_.history(ref, range)), describe(want));
  }

  void open_watch(const Ref& ref) {
    const repository::WatchFilter filter{org_, one_of({"", ref.type}), one_of({"", ref.name})};
    const std::int64_t since = any_seq();
    if (readers_.size() == 4) readers_.erase(readers_.begin() + static_cast<std::ptrdiff_t>(below(4)));
    readers_.push_back({ref, filter, since, repo_.watch(filter, since)});
  }

  repository::Repository& repo_;
  std::string org_;
  std::mt19937 random_;
  std::vector<Event> log_;
  std::vector<Reader> readers_;
};

}  // namespace

void check_against_model(repository::Repository& repo, const std::string& org, std::uint32_t seed, int steps) {
  ModelRun run(repo, org, seed);
  for (int step = 0; step < steps; ++step) {
    SCOPED_TRACE(fmt::format("seed {}, step {}", seed, step));
    run.step();
    if (testing::Test::HasFailure()) return;
  }
  SCOPED_TRACE(fmt::format("seed {}, after the last step", seed));
  run.drain_watches();
}

}  // namespace lockstep::repository_contract
