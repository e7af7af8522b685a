#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "model/object.h"
#include "sql/statement.h"

namespace lockstep::sql {

// A table as the database has it, which after a deleted field or an edit by hand is not as any definition says.
struct Table {
  std::map<std::string, std::string> columns;  // Types by name. Empty if there is no such table.
  std::set<std::string> indexes;
  bool is_ours = false;  // Whether Lockstep made it.
};

// Gives rows of `column`, name and type; `index` and name; and `ours`.
Statement describe_table(std::string_view name, Dialect dialect);

struct TableChange {
  Statements locks;  // To be sent before the steps of any table.
  Statements steps;
};

// What makes `table` fit `object`. Values are never dropped: a column that is no longer a field stays, and a column
// changes its type only while it is empty. Otherwise a step refuses, with the field's name.
TableChange fit_table(const model::Object& object, const Table& table, Dialect dialect);

Statements drop_table(std::string_view name);

// The declared type of a column, and the expression for the present instant in a datetime column.
std::string_view column_type(model::Storage storage, Dialect dialect);
std::string_view current_instant(Dialect dialect);

// The fields of the unique index that a store's complaint is about. Empty if it names none of this object's.
std::vector<std::string> clashing_fields(const model::Object& object, std::string_view complaint);

}  // namespace lockstep::sql
