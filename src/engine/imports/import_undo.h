#pragma once

#include "engine/imports/import_job_table.h"
#include "engine/records/record_writes.h"

namespace lockstep::engine {

// The writes that take an import back, its last row first.
struct UndoPlan {
  std::string object;
  api::WriteRequests writes;
  bool refers_to_itself = false;
  std::vector<std::string> kept;  // The records that are not taken back, or not wholly, because of later work.
};

struct Undone {
  std::int64_t deleted = 0;
  std::int64_t restored = 0;
  std::int64_t failed = 0;
  std::string first_failure;
  std::vector<std::string> kept;
};

// For each record that these rows wrote, by its id, what tells later which of its fields have been edited since. Takes
// a round trip.
base::StringMap<std::string> take_fingerprints(UnitOfWork& unit, const model::ObjectSchema& object,
                                               const RowOutcomes& outcomes);

// Leaves alone each field that has been edited since the import, and each created record that has been edited or whose
// delete would cascade to later work. `log` holds the rows of JobTable::select_undo_log(). Takes up to two round trips.
// Throws Error if an old secret cannot be read.
UndoPlan plan_undo(store::Transaction& transaction, const plan::Context& context, const Job& job,
                   const store::Rows& log);

// Each write succeeds or fails alone. But a record that could not be restored may still point at one that the import
// created, and would go with it. So in an object that refers to itself, nothing is deleted after such a failure.
Undone carry_out(Call& call, RecordWrites& writer, const UndoPlan& plan);

}  // namespace lockstep::engine
