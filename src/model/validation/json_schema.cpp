#include "model/validation/json_schema.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/scope_exit.h"
#include "base/text.h"
#include "json/canonical.h"
#include "model/validation/schema_node.h"

namespace lockstep::model {
namespace {

// Unions inside unions could otherwise take exponential time.
constexpr std::size_t kMaxSteps = 2'000'000;
constexpr std::size_t kMaxIssues = 100;
constexpr std::size_t kMaxDepth = 200;  // A schema may refer to itself without end.

bool is_of_type(const json::Value& value, std::string_view type) {
  if (type == "integer")
    return value.is_number() && base::Decimal::parse(value.number_text()).value_or(base::Decimal()).decimals() == 0;
  return type == (value.is_string()   ? "string"
                  : value.is_object() ? "object"
                  : value.is_array()  ? "array"
                  : value.is_bool()   ? "boolean"
                  : value.is_number() ? "number"
                                      : "null");
}

bool has_type(const SchemaNode& node, const json::Value& value) {
  return node.types.empty() ||
         std::ranges::any_of(node.types, [&](const std::string& type) { return is_of_type(value, type); });
}

bool is_listed(const json::Array& values, const json::Value& value) {
  return std::ranges::any_of(values, [&](const json::Value& listed) {
    const bool has_other_spellings = (listed.is_number() && value.is_number()) ||
                                     (listed.is_array() && value.is_array()) ||
                                     (listed.is_object() && value.is_object());
    return listed == value || (has_other_spellings && json::equivalent(listed, value));
  });
}

std::string one_of(const json::Array& values) {
  std::vector<std::string> texts;
  for (const json::Value& value : values) texts.push_back(value.is_string() ? value.string() : json::canonical(value));
  return fmt::format("Expected one of: {}.", base::join(texts, ", "));
}

// The key whose single allowed value says that `value` did not mean this branch of a union.
const std::string* contradicted_tag(const SchemaNode& branch, const json::Value& value) {
  for (const auto& [key, property] : branch.properties) {
    const bool is_tag = property->values && property->values->size() == 1;
    if (is_tag && !value[key].is_null() && !is_listed(*property->values, value[key])) return &key;
  }
  return nullptr;
}

std::string within(const std::string& path, std::string_view step) {
  return path.empty() ? std::string(step) : fmt::format("{}.{}", path, step);
}

class SchemaChecker {
 public:
  void check(const SchemaNode& node, const json::Value& value, const std::string& path, Issues& issues) {
    if (depth_ == kMaxDepth) steps_ = kMaxSteps;
    if (++steps_ > kMaxSteps || issues.size() >= kMaxIssues) return;
    ++depth_;
    const base::ScopeExit leave([&] { --depth_; });
    if (!has_type(node, value))
      return issues.push_back({path, "invalid_type", fmt::format("Expected {}.", base::join(node.types, " or "))});
    if (node.values && !is_listed(*node.values, value))
      return issues.push_back({path, "invalid_value", one_of(*node.values)});
    if (node.none_of != nullptr && issues_of(*node.none_of, value, path).empty()) {
      return issues.push_back(
          {path, "invalid_type", node.description.empty() ? "This is not allowed." : node.description});
    }
    if (value.is_string()) check_string(node, value.string(), path, issues);
    if (value.is_number()) check_number(node, value, path, issues);
    if (value.is_array()) check_array(node, value.array(), path, issues);
    if (value.is_object()) check_object(node, value.object(), path, issues);
    for (const SchemaNode* part : node.all_of) check(*part, value, path, issues);
    if (!node.any_of.empty()) check_union(node, value, path, issues);
    const auto passes = [&](const SchemaNode* branch) { return issues_of(*branch, value, path).empty(); };
    if (!node.one_of.empty() && std::ranges::count_if(node.one_of, passes) != 1) {
      issues.push_back({path, "invalid_union", "Expected exactly one of the alternatives to fit."});
    }
    if (node.condition == nullptr) return;
    if (const SchemaNode* branch = passes(node.condition) ? node.then : node.otherwise)
      check(*branch, value, path, issues);
  }

  bool gave_up() const { return steps_ > kMaxSteps; }

 private:
  Issues issues_of(const SchemaNode& node, const json::Value& value, const std::string& path) {
    Issues issues;
    check(node, value, path, issues);
    return issues;
  }

  static void check_size(const SchemaNode::Size& bounds, std::size_t size, std::string_view unit,
                         const std::string& path, Issues& issues) {
    if (bounds.min && std::cmp_less(size, *bounds.min)) {
      issues.push_back({path, "too_small", fmt::format("Expected at least {} {}.", *bounds.min, unit)});
    }
    if (bounds.max && std::cmp_greater(size, *bounds.max)) {
      issues.push_back({path, "too_big", fmt::format("Expected at most {} {}.", *bounds.max, unit)});
    }
  }

  void check_string(const SchemaNode& node, const std::string& text, const std::string& path, Issues& issues) {
    check_size(node.length, base::count_characters(text), "characters", path, issues);
    for (const auto& [pattern, wanted] : node.patterns) {
      const std::optional<bool> is_found = pattern.search(text, pattern_steps_);
      if (!is_found) steps_ += kMaxSteps;
      if (is_found == false) issues.push_back({path, "invalid_format", fmt::format("Expected {}.", wanted)});
    }
  }

  static void check_number(const SchemaNode& node, const json::Value& value, const std::string& path, Issues& issues) {
    const std::optional<base::Decimal> number = base::Decimal::parse(value.number_text());
    if (!number || !number->to_double()) return issues.push_back({path, "invalid_type", "Expected a finite number."});
    if (node.minimum && *number < *node.minimum)
      issues.push_back({path, "too_small", fmt::format("Expected at least {}.", node.minimum->to_string())});
    if (node.above && *number <= *node.above)
      issues.push_back({path, "too_small", fmt::format("Expected more than {}.", node.above->to_string())});
    if (node.below && *number >= *node.below)
      issues.push_back({path, "too_big", fmt::format("Expected less than {}.", node.below->to_string())});
    if (node.maximum && *number > *node.maximum)
      issues.push_back({path, "too_big", fmt::format("Expected at most {}.", node.maximum->to_string())});
  }

  void check_array(const SchemaNode& node, const json::Array& array, const std::string& path, Issues& issues) {
    check_size(node.item_count, array.size(), "elements", path, issues);
    if (node.has_unique_items) {
      std::set<std::string> distinct;
      for (const json::Value& element : array) distinct.insert(json::canonical(element));
      if (distinct.size() < array.size()) issues.push_back({path, "invalid_value", "Expected no element twice."});
    }
    for (std::size_t i = 0; i < array.size(); ++i) {
      const SchemaNode* element = i < node.first_items.size() ? node.first_items[i] : node.items;
      if (element != nullptr) check(*element, array[i], within(path, std::to_string(i)), issues);
    }
  }

  void check_object(const SchemaNode& node, const json::Object& object, const std::string& path, Issues& issues) {
    check_size(node.property_count, object.size(), "keys", path, issues);
    for (const std::string& key : node.required) {
      const SchemaNode* property = node.property(key);
      if (object.find(key) != nullptr || (property != nullptr && property->has_default)) continue;
      issues.push_back({within(path, key), property != nullptr && property->values ? "invalid_value" : "invalid_type",
                        "This key is required."});
    }
    std::vector<std::string_view> unknown;
    for (const auto& [key, value] : object) {
      if (const Issues faults = node.key != nullptr ? issues_of(*node.key, key, "") : Issues(); !faults.empty()) {
        if (issues.size() < kMaxIssues)
          issues.push_back({within(path, key), "invalid_key", "Bad key. " + faults.front().message});
        continue;
      }
      const SchemaNode* property = node.property(key);
      if (property == nullptr) property = node.other_properties;
      if (property != nullptr) check(*property, value, within(path, key), issues);
      if (property == nullptr && node.is_closed && unknown.size() < kMaxIssues) unknown.emplace_back(key);
    }
    if (!unknown.empty())
      issues.push_back({path, "unrecognized_keys", fmt::format("Unknown key: '{}'.", base::join(unknown, "', '"))});
  }

  // Reports the branch that comes closest, among those whose type and tag fit.
  void check_union(const SchemaNode& node, const json::Value& value, const std::string& path, Issues& issues) {
    std::optional<Issues> closest;
    const std::string* tag = nullptr;
    json::Array tags;
    std::vector<std::string> types;
    for (const SchemaNode* branch : node.any_of) {
      if (!has_type(*branch, value)) {
        if (!base::contains(types, branch->types.front())) types.push_back(branch->types.front());
      } else if (const std::string* key = contradicted_tag(*branch, value)) {
        tag = key;
        tags.push_back(branch->property(*key)->values->front());
      } else {
        Issues faults = issues_of(*branch, value, path);
        if (faults.empty()) return;
        if (!closest || faults.size() < closest->size()) closest = std::move(faults);
      }
    }
    if (closest) {
      issues.insert(issues.end(), closest->begin(), closest->end());
    } else if (tag != nullptr) {
      issues.push_back({within(path, *tag), "invalid_union", one_of(tags)});
    } else {
      issues.push_back({path, "invalid_union", fmt::format("Expected {}.", base::join(types, " or "))});
    }
  }

  std::size_t steps_ = 0;
  std::size_t depth_ = 0;
  std::size_t pattern_steps_ = 10 * kMaxSteps;  // Those left.
};

}  // namespace

JsonSchema::JsonSchema(const json::Value& schema, Reading reading) : nodes_(compile_schema(schema, reading)) {}

JsonSchema::~JsonSchema() = default;

void JsonSchema::check(const json::Value& value, const std::string& path, Issues& issues) const {
  SchemaChecker checker;
  checker.check(*nodes_.front(), value, path, issues);
  if (checker.gave_up()) issues.push_back({path, "too_big", "The item is too large to be checked."});
}

}  // namespace lockstep::model
