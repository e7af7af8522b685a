#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/statement.h"
#include "store/rows.h"

// The statements with which pull and push read and write positions, bindings and switches, all by their names.
namespace lockstep::engine::setup_table {

struct Fact {
  std::string kind;                   // `position`, `binding` or `off`.
  std::string first;                  // The position; or the type of what is off.
  std::optional<std::string> second;  // Its label; the set that is bound; or the name of what is off.
  std::optional<std::string> third;   // Its description.
};

// The positions that no item defines, all bindings, and all that is switched off.
sql::Statement select_all();
Fact read(const store::Row& row);

sql::Statement put_position(const std::string& name, const std::optional<std::string>& label,
                            const std::optional<std::string>& description);

// With its bindings and assignments.
sql::Statements remove_position(const std::string& name);

sql::Statement set_bound(const std::string& position, const std::string& set, bool is_bound);

// `type` is `permission` or `position`.
sql::Statement set_active(std::string_view type, const std::string& name, bool is_active);

}  // namespace lockstep::engine::setup_table
