#include "expr/reduce.h"

#include <algorithm>
#include <compare>

#include "base/decimal.h"
#include "base/text.h"

namespace lockstep::expr {
namespace {

using Filter = std::optional<json::Value>;

struct FieldComparison {
  Kind kind;
  std::string_view name;
  std::string_view mirrored;  // With the operands exchanged.
  bool (*holds)(std::partial_ordering);
};

constexpr FieldComparison kComparisons[] = {
    {Kind::equal, "$eq", "$eq", [](std::partial_ordering order) { return std::is_eq(order); }},
    {Kind::not_equal, "$ne", "$ne", [](std::partial_ordering order) { return std::is_neq(order); }},
    {Kind::less, "$lt", "$gt", [](std::partial_ordering order) { return std::is_lt(order); }},
    {Kind::less_or_equal, "$lte", "$gte", [](std::partial_ordering order) { return std::is_lteq(order); }},
    {Kind::greater, "$gt", "$lt", [](std::partial_ordering order) { return std::is_gt(order); }},
    {Kind::greater_or_equal, "$gte", "$lte", [](std::partial_ordering order) { return std::is_gteq(order); }},
};

// Moves the value, where a list of initializers would copy it.
json::Value entry(std::string_view key, json::Value value) {
  json::Object object;
  object.set(key, std::move(value));
  return object;
}

json::Value condition(const TreeNode& column, std::string_view op, json::Value operand) {
  return entry(column.name, entry(op, std::move(operand)));
}

json::Value decided(bool admits) { return admits ? json::Object() : entry("$or", json::Array()); }

bool is_member_of(std::string_view variable, const TreeNode& node) {
  return node.kind == Kind::select && node.children[0].kind == Kind::variable && node.children[0].name == variable;
}

bool is_column(const TreeNode& node) {
  if (node.kind == Kind::variable) return node.name != "record" && node.name != "current_user";
  return is_member_of("record", node);
}

// Whether a filter can take it as an operand.
bool is_plain(const json::Value& value) {
  return value.is_bool() || value.is_number() || (value.is_string() && base::is_storable(value.string()));
}

std::optional<json::Value> to_json(const Literal& literal) {
  if (std::holds_alternative<std::nullptr_t>(literal)) return std::make_optional<json::Value>();
  if (const auto* truth = std::get_if<bool>(&literal)) return json::Value(*truth);
  if (const auto* number = std::get_if<std::int64_t>(&literal)) return json::Value(*number);
  if (const auto* number = std::get_if<std::uint64_t>(&literal)) return json::Value(*number);
  if (const auto* number = std::get_if<double>(&literal)) {
    return json::Value(json::Number{base::Decimal::from_double(*number).value().to_string()});
  }
  const auto* text = std::get_if<std::string>(&literal);
  if (!text || !base::is_storable(*text)) return std::nullopt;
  return json::Value(*text);
}

std::partial_ordering order_of(const json::Value& a, const json::Value& b) {
  if (a.is_string() && b.is_string()) return a.string() <=> b.string();
  if (a.is_number() && b.is_number()) {
    return base::Decimal::parse(a.number_text()) <=> base::Decimal::parse(b.number_text());
  }
  return a == b ? std::partial_ordering::equivalent : std::partial_ordering::unordered;
}

class Reducer {
 public:
  explicit Reducer(const json::Object& user) : user_(user) {}

  Filter filter(const TreeNode& node) const {
    if (node.kind == Kind::logical_and) return junction("$and", node);
    if (node.kind == Kind::logical_or) return junction("$or", node);
    if (node.kind == Kind::logical_not) {
      Filter inner = filter(node.children[0]);
      if (!inner) return std::nullopt;
      return entry("$not", std::move(*inner));
    }
    if (node.kind == Kind::in) return membership(node.children[0], node.children[1]);
    if (node.kind == Kind::method) return text_test(node);
    if (const auto found = std::ranges::find(kComparisons, node.kind, &FieldComparison::kind);
        found != std::end(kComparisons)) {
      return comparison(*found, node.children[0], node.children[1]);
    }
    if (is_column(node)) return condition(node, "$eq", true);
    const auto value = scalar(node);
    if (!value || !value->is_bool()) return std::nullopt;
    return decided(value->is_true());
  }

 private:
  Filter junction(std::string_view op, const TreeNode& node) const {
    json::Array parts;
    parts.reserve(node.children.size());
    for (const TreeNode& child : node.children) {
      Filter part = filter(child);
      if (!part) return std::nullopt;
      parts.push_back(std::move(*part));
    }
    return entry(op, std::move(parts));
  }

  Filter comparison(const FieldComparison& op, const TreeNode& left, const TreeNode& right) const {
    if (is_column(left) && is_column(right)) return condition(left, op.name, entry("$field", right.name));

    const bool mirrored = is_column(right);
    const TreeNode& subject = mirrored ? right : left;
    auto operand = scalar(mirrored ? left : right);
    const bool ordering = op.kind != Kind::equal && op.kind != Kind::not_equal;
    if (!operand || (ordering && !operand->is_string() && !operand->is_number())) return std::nullopt;
    if (is_column(subject)) {
      if (operand->is_null()) return condition(subject, "$null", op.kind == Kind::equal);
      return condition(subject, mirrored ? op.mirrored : op.name, std::move(*operand));
    }

    const auto value = scalar(subject);
    if (!value) return std::nullopt;
    const std::partial_ordering order = order_of(*value, *operand);
    if (ordering && order == std::partial_ordering::unordered) return std::nullopt;
    return decided(op.holds(order));
  }

  Filter membership(const TreeNode& item, const TreeNode& collection) const {
    if (is_member_of("current_user", collection) && collection.name == "org_user_ids") {
      if (!is_column(item)) return std::nullopt;
      return condition(item, "$member", true);
    }
    if (is_column(collection)) {
      auto value = scalar(item);
      if (!value || value->is_null()) return std::nullopt;
      return condition(collection, "$has", std::move(*value));
    }

    auto values = list(collection);
    if (!values) return std::nullopt;
    if (is_column(item)) {
      // `$in` takes no null.
      const bool admits_null = std::erase(*values, json::Value()) > 0;
      json::Value listed = condition(item, "$in", std::move(*values));
      if (!admits_null) return listed;
      return entry("$or", json::Array{std::move(listed), condition(item, "$null", true)});
    }
    const auto value = scalar(item);
    if (!value) return std::nullopt;
    return decided(
        std::ranges::any_of(*values, [&](const auto& other) { return std::is_eq(order_of(*value, other)); }));
  }

  Filter text_test(const TreeNode& node) const {
    if (node.children.size() != 2 || !base::has_word("startsWith endsWith contains", node.name)) return std::nullopt;
    auto operand = scalar(node.children[1]);
    if (!operand || !operand->is_string()) return std::nullopt;
    if (is_column(node.children[0])) return condition(node.children[0], "$" + node.name, std::move(*operand));

    const auto value = scalar(node.children[0]);
    if (!value || !value->is_string()) return std::nullopt;
    const std::string& text = value->string();
    if (node.name == "startsWith") return decided(text.starts_with(operand->string()));
    if (node.name == "endsWith") return decided(text.ends_with(operand->string()));
    return decided(text.find(operand->string()) != std::string::npos);
  }

  // Null only where the policy itself says `null`.
  std::optional<json::Value> scalar(const TreeNode& node) const {
    if (node.kind == Kind::literal) return to_json(node.literal);
    if (!is_member_of("current_user", node) || !is_plain(user_[node.name])) return std::nullopt;
    return user_[node.name];
  }

  std::optional<json::Array> list(const TreeNode& node) const {
    if (is_member_of("current_user", node)) {
      const json::Value& values = user_[node.name];
      if (!values.is_array() || !std::ranges::all_of(values.array(), is_plain)) return std::nullopt;
      return values.array();
    }
    if (node.kind != Kind::list) return std::nullopt;
    json::Array values;
    values.reserve(node.children.size());
    for (const TreeNode& child : node.children) {
      auto value = scalar(child);
      if (!value) return std::nullopt;
      values.push_back(std::move(*value));
    }
    return values;
  }

  const json::Object& user_;
};

}  // namespace

std::optional<json::Value> reduce(const Tree& policy, const json::Object& current_user) {
  return Reducer(current_user).filter(policy.root());
}

}  // namespace lockstep::expr
