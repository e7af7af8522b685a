#pragma once

#include "engine/import_stretch.h"

namespace lockstep::engine {

// Throws Error for what refuses an import as a whole.
const model::Object& admit_import(const plan::Context& context, std::string_view object,
                                  const transfer::WriteOptions& options);

// Throws Error unless an import job may write to the object.
void admit_job(const model::Object& object);

// Imports the first of the rows, as many as it can in a short time, in one transaction. A dry run commits only the
// observer's statements; `imagined` is what its earlier chunks would have done.
// Throws Error (UNIQUE_VIOLATION) if the database refuses a row that passed, as when another writer took its key.
ChunkResult import_chunk(Unit& unit, const plan::Context& context, std::string_view object,
                         const transfer::WriteOptions& options, std::span<const PendingRow> rows,
                         const Ledger& imagined, const ImportObserver& observer);

}  // namespace lockstep::engine
