#pragma once

#include <map>
#include <string>
#include <vector>

#include "copy/link.h"
#include "model/field_type.h"

// What a database holds, as its own catalog tells it. No definition could: deleted objects and fields keep their
// values.
namespace lockstep::copy {

struct Column {
  std::string name;
  std::string type;                               // As it is declared there.
  model::Storage storage = model::Storage::none;  // None for a type that Lockstep does not use.
  bool is_key = false;
  bool has_default = false;
};

struct Index {
  bool is_unique = false;
  std::vector<std::string> columns;  // An empty name stands for an expression.
};

struct Table {
  std::vector<Column> columns;
  std::map<std::string, Index> indexes;  // Without those behind constraints.

  // Null if there is none.
  const Column* find(std::string_view column) const;
};

// Something that a database holds.
struct Part {
  std::string kind;  // table, view, index or trigger.
  std::string name;
};

struct Layout {
  std::map<std::string, Table> tables;
  std::vector<Part> others;  // Views and triggers.
};

// On PostgreSQL, of all that is on the search path and belongs to no extension.
Layout describe(Link& link);

}  // namespace lockstep::copy
