#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "api/query.h"
#include "plan/access.h"

// Plans for reads. They do no I/O, and throw Error for whatever can be refused without the rows.
namespace lockstep::plan {

struct Shape;

struct Column {
  const model::Field* field = nullptr;
  std::unique_ptr<Shape> expansion;  // Null unless the related record takes the place of its id.
};

// Which rows of an object, and which of their fields.
struct Shape {
  const model::Object* object = nullptr;
  std::vector<Column> columns;
  Condition where;
};

struct Order {
  const model::Field* field = nullptr;
  bool descending = false;
};

struct Read {
  Shape shape;
  std::vector<Order> order;
  std::optional<std::int64_t> limit;
  std::int64_t offset = 0;
  bool wants_total = false;

  // Without a page, the rows that come back are the total.
  bool needs_count() const { return wants_total && (limit || offset > 0); }
};

Read for_get(const Context& context, std::string_view object, std::string_view id, const api::Selection& selection);
Read for_list(const Context& context, std::string_view object, const api::ListQuery& query);

// Every field that the caller may read, of every row.
Shape readable_shape(const Context& context, const model::Object& object);

// The row with this id. Text that no store can hold matches none.
Condition row_with_id(const model::Object& object, std::string_view id);

}  // namespace lockstep::plan
