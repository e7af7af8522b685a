#pragma once

#include "base/error.h"
#include "transfer/record_source.h"

namespace lockstep::engine {

class UnitOfWork;

// What became of one row of an import.
struct RowOutcome {
  enum class Action { created, updated, skipped, failed };

  std::int64_t row = 0;
  Action action = Action::failed;
  std::string id;
  transfer::RowFault fault;          // Why it was skipped or failed.
  json::Object old_values;           // What an update replaced, if that was asked for. Secrets stay sealed.
  std::vector<std::string> dropped;  // Fields that are read-only in this record, and did not take the row's value.

  // An entry of `results`.
  json::Object to_json() const;
};

using RowOutcomes = std::vector<RowOutcome>;

// A write's refusal as an import reports it.
transfer::RowFault fault_of(const Error& error);

struct ImportCounts {
  std::int64_t created = 0;
  std::int64_t updated = 0;
  std::int64_t skipped = 0;
  std::int64_t failed = 0;

  void add(const RowOutcome& outcome);
  std::int64_t processed() const { return created + updated + skipped + failed; }

  // Adds `created`, `updated`, `skipped` and `errors`.
  void add_to(json::Object& reply) const;
};

// Hears of an import's rows, a chunk at a time and not always in the file's order.
class ImportObserver {
 public:
  virtual ~ImportObserver() = default;

  virtual bool needs_old_values() const = 0;

  // Commits the chunk, with whatever it keeps about that. A statement that refuses ends the import. It may be asked
  // again for the same rows.
  virtual void commit(UnitOfWork& unit, const model::ObjectSchema& object, const RowOutcomes& outcomes) = 0;

  // Whether an earlier run of this import has dealt with the row.
  virtual bool is_settled(std::int64_t) const { return false; }

  // The chunk is committed. What this throws ends the import.
  virtual void take(const RowOutcomes& outcomes) = 0;
};

}  // namespace lockstep::engine
