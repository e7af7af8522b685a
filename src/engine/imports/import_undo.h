#pragma once

#include "engine/records/record_writes.h"

namespace lockstep::engine {

// The writes that take an import back, its last row first.
struct UndoPlan {
  std::string object;
  api::WriteRequests writes;
  bool refers_to_itself = false;
};

struct Undone {
  std::int64_t deleted = 0;
  std::int64_t restored = 0;
  std::int64_t failed = 0;
  std::string first_failure;
};

// `log` holds the rows of JobTable::select_undo_log(). Throws Error if an old secret cannot be read.
UndoPlan plan_undo(const plan::Context& context, const std::string& object, const store::Rows& log);

// Each write succeeds or fails alone. But a record that could not be restored may still point at one that the import
// created, and would go with it. So in an object that refers to itself, nothing is deleted after such a failure.
Undone carry_out(Call& call, RecordWrites& writer, const UndoPlan& plan);

}  // namespace lockstep::engine
