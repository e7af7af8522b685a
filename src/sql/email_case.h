#pragma once

#include <string>
#include <string_view>

#include "plan/record.h"
#include "sql/statement.h"

// E-mail addresses keep their case, but uniqueness and an import's matching ignore it.
namespace lockstep::sql {

bool ignores_case(const model::FieldSchema& field);

// The SQL expression by which values of the field are compared with each other.
std::string as_compared(const model::FieldSchema& field, std::string_view value, Dialect dialect);

// The expression that an index holds. On SQLite it knows ASCII case alone, because with a function of Lockstep's in an
// index no other program could write the table.
std::string as_indexed(const model::FieldSchema& field, std::string_view value, Dialect dialect);

// What makes up for that ahead of a write: statements that fail as a duplicate does if the record takes an address
// beyond ASCII that another has in some case. `old` is null for an insert.
Statements refuse_twins(const model::ObjectSchema& object, const plan::Record& record, const plan::Record* old,
                        Dialect dialect);

}  // namespace lockstep::sql
