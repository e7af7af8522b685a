#pragma once

#include "engine/imports/row_batch.h"

namespace lockstep::engine {

// Throws Error for what refuses an import as a whole.
const model::ObjectSchema& admit_import(const plan::Context& context, std::string_view object,
                                        const transfer::RowWriteOptions& options);

// Throws Error unless an import job may write to the object.
void admit_job(const model::ObjectSchema& object);

// What an import carries from one chunk to the next.
struct ImportMemory {
  ImportLedger imagined;  // What the earlier chunks of a dry run would have done.
  bool has_met_taken_key = false;
};

// Imports the first of the rows, as many as it can in a short time, in one transaction. A dry run commits only the
// observer's statements.
// Throws Error (UNIQUE_VIOLATION) if the database refuses a row that passed. Another writer may have taken its key, and
// a plain insert does not look its keys up until one has turned out to be taken.
ChunkResult import_chunk(UnitOfWork& unit, const plan::Context& context, std::string_view object,
                         const transfer::RowWriteOptions& options, std::span<const PendingRow> rows,
                         const ImportMemory& memory, ImportObserver& observer);

}  // namespace lockstep::engine
