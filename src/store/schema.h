#pragma once

#include <cstdint>

#include "store/driver.h"

namespace lockstep::store {

// Brings the system tables to this version's format and puts back any trigger that is missing or switched off, in
// one transaction. Any number of replicas may call it at once. Suspends.
// Throws if the database has a newer format, or cannot be prepared.
void prepare_schema(Driver& driver);

// Throws Unavailable if this version cannot serve a database of that format.
void require_known_format(std::int64_t format);

}  // namespace lockstep::store
