#pragma once

#include "plan/write.h"
#include "sql/statement.h"

// Statements that ask about many values at once.
namespace lockstep::sql {

// The values of some fields, none of them null.
using Key = std::vector<model::Cell>;

// For each of the keys that rows have: the number of those rows, the least of their ids, and then the key. An
// e-mail address is found in any case, and each spelling has a row of its own.
Statement find_keys(const model::ObjectSchema& object, const std::vector<const model::FieldSchema*>& fields,
                    const std::vector<Key>& keys, const plan::Condition& where, Dialect dialect);

// The values of a text field that do not name one record: several rows that pass `where` have them, or they are the
// id of a row that passes `where_id`.
Statement find_unclear_names(const model::ObjectSchema& object, const model::FieldSchema& field,
                             const plan::Condition& where, const plan::Condition& where_id, Dialect dialect);

// For each row that passes `where`: its id, and whether it passes each test.
Statement test_rows(const model::ObjectSchema& object, const plan::Condition& where,
                    const std::vector<plan::Condition>& tests, Dialect dialect);

// The distinct values of a field in the rows that pass `where`, up to a limit.
Statement find_values(const model::ObjectSchema& object, const model::FieldSchema& field, const plan::Condition& where,
                      std::size_t limit, Dialect dialect);

// The least id of the rows that pass `where`, if any does.
Statement find_first_id(const model::ObjectSchema& object, const plan::Condition& where, Dialect dialect);

Statement count_rows(const model::ObjectSchema& object, const plan::Condition& where, Dialect dialect);

// Those of the check's ids that pass it. They stay locked against deletion.
Statement find_passing(const plan::Check& check, Dialect dialect);

// For each of the writes whose row would fail its policy, `result`, in which "its place" is its place among them. All
// must have the same policy.
Statement find_outside_policy(const std::vector<const plan::Write*>& writes, std::string_view result, Dialect dialect);

}  // namespace lockstep::sql
