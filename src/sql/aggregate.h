#pragma once

#include "sql/writer.h"

// Expressions over groups of rows that have the same value on both stores.
namespace lockstep::sql {

// The field or, with a granularity, the name of its period in UTC.
void write_key(Writer& sql, const model::Field& field, std::string_view granularity, int source);

// A function of the rows that pass `where`. A sum or a mean is worked out exactly, and then kept as any number is.
// `field` is null to count rows.
void write_aggregate(Writer& sql, std::string_view function, const model::Field* field, const plan::Condition& where,
                     int source);

// Every digit of a sum. It is for showing: SQLite gives it as text.
void write_exact_sum(Writer& sql, const model::Field& field, const plan::Condition& where, int source);

}  // namespace lockstep::sql
