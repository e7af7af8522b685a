#pragma once

#include <span>

#include "engine/gate.h"
#include "engine/import_lookup.h"
#include "engine/import_outcome.h"

namespace lockstep::engine {

struct PendingRow {
  transfer::SourceRecord record;
  bool may_wait = true;  // For a record of its own object that it refers to, and that a later row may create.
};

// Rows are named by their places in the chunk.
struct ChunkResult {
  RowOutcomes settled;
  std::vector<std::size_t> postponed;                        // They must see what another row of this chunk did.
  std::vector<std::pair<std::size_t, std::string>> waiting;  // Each for a record with this name.
  std::vector<std::string> names;                            // Those that rows may have been waiting for.
  Ledger ledger;                                             // What a dry run must keep in mind.
};

// Throws Error for what refuses an import as a whole.
const model::Object& admit_import(const plan::Context& context, std::string_view object,
                                  const transfer::WriteOptions& options);

// Judges each row as a single write would be, and commits those that pass in one transaction of a few round trips. A
// dry run does all but the writes; `imagined` is what its earlier chunks would have done.
// Throws Error (UNIQUE_VIOLATION) if the database refuses a row that passed, as when another writer took its key.
ChunkResult import_chunk(View& view, const plan::Context& context, std::string_view object,
                         const transfer::WriteOptions& options, std::span<const PendingRow> rows,
                         const Ledger& imagined, const ImportObserver& observer);

}  // namespace lockstep::engine
