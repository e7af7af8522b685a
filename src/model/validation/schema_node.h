#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/decimal.h"
#include "expr/pattern.h"
#include "json/value.h"
#include "model/validation/json_schema.h"

namespace lockstep::model {

// One schema or subschema of a JsonSchema, which owns all that it points to.
struct SchemaNode {
  std::vector<std::string> types;
  std::optional<json::Array> values;  // From `enum` or `const`.
  bool has_default = false;
  std::string description;  // Kept only where it says why a key is forbidden.

  struct Size {
    std::optional<std::int64_t> min;
    std::optional<std::int64_t> max;
  } length, item_count, property_count;
  std::vector<std::pair<expr::Pattern, std::string>> patterns;  // Each with what it asks for.
  std::optional<base::Decimal> minimum;
  std::optional<base::Decimal> above;
  std::optional<base::Decimal> maximum;
  std::optional<base::Decimal> below;

  std::vector<const SchemaNode*> first_items;
  const SchemaNode* items = nullptr;
  bool has_unique_items = false;

  std::vector<std::pair<std::string, const SchemaNode*>> properties;
  std::vector<std::string> required;
  const SchemaNode* key = nullptr;
  const SchemaNode* other_properties = nullptr;
  bool is_closed = false;

  std::vector<const SchemaNode*> all_of;  // And `$ref`.
  std::vector<const SchemaNode*> any_of;
  std::vector<const SchemaNode*> one_of;
  const SchemaNode* none_of = nullptr;
  const SchemaNode* condition = nullptr;  // `if`
  const SchemaNode* then = nullptr;
  const SchemaNode* otherwise = nullptr;

  const SchemaNode* property(std::string_view name) const;
};

// The first node is the root. Throws std::invalid_argument.
std::vector<std::unique_ptr<SchemaNode>> compile_schema(const json::Value& schema, JsonSchema::Reading reading);

}  // namespace lockstep::model
