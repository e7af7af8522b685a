#pragma once

#include <cstdint>

#include "store/driver.h"

namespace lockstep::store {

// Brings the system tables to this version's format and puts back any trigger that is missing or switched off, in
// one transaction. Any number of replicas may call it at once. Suspends.
// Throws if the database has a format that this version does not know, or cannot be prepared.
void prepare_schema(Driver& driver);

// Throws Unavailable unless this version can open a database of that format, or migrate it.
void require_known_format(std::int64_t format);

// For a running replica. Throws Unavailable if a later version has migrated the database.
void refuse_newer_format(std::int64_t format);

}  // namespace lockstep::store
