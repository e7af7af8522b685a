#pragma once

#include <memory>

#include "plan/read.h"

namespace lockstep::plan {

// One column of a grouped result: a key if it has no function, and otherwise an aggregate.
struct Output {
  std::string alias;
  const model::FieldSchema* field = nullptr;  // Null to count rows.
  std::string granularity;
  std::string function;
  Condition where;         // On the rows that are grouped, wherever the field is.
  std::size_t source = 0;  // Whose field it is: 0 for the grouped object, and n for the nth join.
};

// The record that a lookup points at. If there is none that passes `where`, its fields are null.
struct Join {
  std::size_t from = 0;  // As Output::source.
  const model::FieldSchema* reference = nullptr;
  const model::ObjectSchema* object = nullptr;
  Condition where;
};

struct Groups {
  const model::ObjectSchema* object = nullptr;
  Condition where;
  std::vector<Output> outputs;  // The keys come first.

  // The result as if it were an object, with a field for each output. `having` and the order are in its terms.
  std::unique_ptr<model::ObjectSchema> result;
  Condition having;
  Paging paging;

  std::vector<Join> joins;
  std::string zone = "UTC";        // The one in which instants fall into periods.
  std::size_t max_characters = 0;  // If not 0, texts are cut to this many, once they are grouped and ordered.
  bool has_nulls_last = false;     // In a descending order too.
};

// For a query with a grouping. Throws Error.
Groups for_groups(const Context& context, std::string_view object, const api::ListQuery& query);

// These two give an output without an alias, and throw Error if the field does not suit.
Output key_output(const model::FieldSchema& field, const std::string& granularity, std::size_t source);
Output aggregate_output(const std::string& function, const model::FieldSchema* field, Condition where,
                        std::size_t source);

// Its fields are named by their aliases until name_columns(), which must come before it is rendered.
std::unique_ptr<model::ObjectSchema> result_of(const Groups& groups);
void name_columns(model::ObjectSchema& result);

}  // namespace lockstep::plan
