#pragma once

#include <span>

#include "model/platform/schema_statement.h"

namespace lockstep::store {

// What makes the tables, types and functions that are no system object's, in the order in which it must run.
std::span<const model::SchemaStatement> internal_schema();

}  // namespace lockstep::store
