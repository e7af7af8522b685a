#pragma once

#include <memory>

#include "catalog/catalog.h"
#include "store/change_log.h"

// The only way into a catalog. Each statement reads the head of the log and the rows in one snapshot, so the result
// is exactly the state at that head.
namespace lockstep::replica {

sql::Statement load_everything(sql::Dialect dialect);

// The entries from position `since` on, and the rows that they address.
sql::Statement load_changes(sql::Dialect dialect, std::int64_t since);

// The head and the entries in the rows of either statement. Throws Unavailable if the format is too new.
store::LogPage log_in(const store::Rows& rows);

// `base` with everything that `entries` address replaced by what the rows hold. Without entries, the rows are all.
std::shared_ptr<const catalog::Catalog> apply_rows(const catalog::Catalog& base, std::span<const store::Entry> entries,
                                                   const store::Rows& rows);

}  // namespace lockstep::replica
