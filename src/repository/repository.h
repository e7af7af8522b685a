#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/time.h"
#include "json/value.h"

// A store of versioned items. docs/repository.md states the seven invariants that every implementation keeps.
namespace lockstep::repository {

// The `org` of what belongs to no organization.
inline constexpr std::string_view kEnvironment = "env";

struct Ref {
  std::string org;
  std::string type;
  std::string name;

  bool operator==(const Ref&) const = default;
  auto operator<=>(const Ref&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 misreads it.
};

// An item without its body.
struct Header {
  Ref ref;
  std::string hash;
  std::optional<std::string> parent_hash;
  std::optional<std::string> authored_by;
  base::Instant authored_at;
  std::optional<std::string> message;
  std::int64_t seq = 0;
};

struct Item : Header {
  json::Value body;
};

enum class Op { create, update, publish, revert, remove, rename };

// "delete" for Op::remove, and otherwise the enumerator's name.
std::string_view name_of(Op op);
std::optional<Op> op_named(std::string_view name);

struct Event {
  std::int64_t seq = 0;
  Op op = Op::create;
  Ref ref;
  std::optional<std::string> hash;  // Nothing for a tombstone.
  std::optional<std::string> parent_hash;
  std::optional<std::int64_t> version;  // Counts the events of this one item, from 1.
  std::optional<std::string> previous_name;
  std::optional<std::string> actor;
  std::optional<std::string> message;
  base::Instant ts;
  std::string source;

  bool operator==(const Event&) const = default;
};

// The form that the HTTP API and the filesystem's log share.
json::Object to_json(const Event& event);

struct WriteOptions {
  std::optional<std::string> parent_version;  // The hash that the item must have now. Nothing: it must not exist.
  std::optional<std::string> actor;
  std::optional<std::string> message;
  std::string source;
};

// In a filter, an empty string matches everything.
struct ListFilter {
  std::string org;
  std::string type;
  std::string name_contains;
  std::optional<std::size_t> limit;
};

struct WatchFilter {
  std::string org;
  std::string type;
  std::string name;
};

struct HistoryRange {
  std::int64_t since_seq = 0;  // Exclusive.
  std::optional<std::size_t> limit;
};

// METADATA_CONFLICT: the item was not at the version that a write named.
class Conflict : public Error {
 public:
  Conflict(const Ref& ref, std::optional<std::string> expected, std::optional<std::string> actual);

  const std::optional<std::string>& expected() const { return expected_; }
  const std::optional<std::string>& actual() const { return actual_; }

 private:
  std::optional<std::string> expected_;
  std::optional<std::string> actual_;
};

// A stream of events, open until it is destroyed. One thread reads it at a time. It must not outlive its repository.
class Watch {
 public:
  virtual ~Watch() = default;

  // The next event, or nothing if none came in time. Throws if the log cannot be read: it never skips.
  virtual std::optional<Event> next(std::chrono::milliseconds timeout) = 0;
};

// Any thread may call it, and every call may block.
class Repository {
 public:
  virtual ~Repository() = default;

  virtual std::optional<Item> get(const Ref& ref) = 0;

  // Finds at least the current version.
  virtual std::optional<Item> get_by_hash(const Ref& ref, std::string_view hash) = 0;

  // Throws Conflict first; then an unchanged body gives the current item and logs nothing.
  virtual Item put(const Ref& ref, const json::Value& body, const WriteOptions& options) = 0;

  // Gives the seq of the tombstone. Throws Conflict, also for an item that does not exist.
  virtual std::int64_t remove(const Ref& ref, const WriteOptions& options) = 0;

  // Ordered by ref.
  virtual std::vector<Header> list(const ListFilter& filter) = 0;

  // Oldest first.
  virtual std::vector<Event> history(const Ref& ref, const HistoryRange& range) = 0;

  // With `since`, every later event of the log comes first. Without it, those that are committed after this returns.
  virtual std::unique_ptr<Watch> watch(const WatchFilter& filter, std::optional<std::int64_t> since) = 0;
};

}  // namespace lockstep::repository
