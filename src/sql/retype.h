#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/objects/object.h"
#include "sql/ddl.h"
#include "sql/statement.h"

// The statements that go through a column whose field has changed, a page at a time and in the order of the ids.
namespace lockstep::sql {

// On PostgreSQL: describes what was made by hand on the field's column, and would go with it in silence.
Statement select_made_by_hand(const model::ObjectSchema& object, const model::FieldSchema& field);

// The first few of `values` that the field holds, alone or in a list.
Statement select_held_values(const model::ObjectSchema& object, const model::FieldSchema& field,
                             const std::vector<std::string>& values, Dialect dialect);

// Puts the field's column aside, and adds an empty one of the field's type.
Statements set_column_aside(const model::ObjectSchema& object, const model::FieldSchema& field, Dialect dialect);

// The next page of ids and values that were put aside, less the nulls. `from` is nothing for a type that someone chose
// by hand, which is read as text.
Statement select_old_values(const model::ObjectSchema& object, std::optional<model::Storage> from,
                            const std::string& after_id);

// Writes converted values, each an id and a value, all of whose ids are from `first_id` to `last_id`.
using ConvertedValues = std::vector<std::array<model::Cell, 2>>;
Statement write_converted(const model::ObjectSchema& object, const model::FieldSchema& field,
                          const ConvertedValues& values, const std::string& first_id, const std::string& last_id,
                          Dialect dialect);

Statement drop_old_values(const model::ObjectSchema& object);

// The next page of an autonumber's column: the id, the number, and then the field's sources in the order of their
// tokens. A source that the table lacks is null.
Statement select_held_numbers(const model::ObjectSchema& object, const model::FieldSchema& field, const Table& table,
                              const std::string& after_id);

}  // namespace lockstep::sql
