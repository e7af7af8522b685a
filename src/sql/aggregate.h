#pragma once

#include "sql/writer.h"

// Expressions over groups of rows that have the same value on both stores.
namespace lockstep::sql {

// A field of a row source. The field is null to count rows.
struct Operand {
  const model::FieldSchema* field;
  int source;
  const model::FieldSchema* id =
      nullptr;  // If set, the source is joined, and a record counts once however many rows lead to it.
};

// The field or, with a granularity, the name of its period in the IANA zone.
void write_key(Writer& sql, const model::FieldSchema& field, std::string_view granularity, const std::string& zone,
               int source);

// A function of the rows of `source` that pass `where`. A sum or a mean is worked out exactly, and then kept as any
// number is.
void write_aggregate(Writer& sql, std::string_view function, Operand operand, const plan::Condition& where, int source);

// Every digit of a sum. It is for showing: SQLite gives it as text.
void write_exact_sum(Writer& sql, Operand operand, const plan::Condition& where, int source);

// How far the sum that write_aggregate() gives is from the exact one.
void write_rounding_of_sum(Writer& sql, Operand operand, const plan::Condition& where, int source);

}  // namespace lockstep::sql
