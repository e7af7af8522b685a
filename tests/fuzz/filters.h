#pragma once

#include <algorithm>
#include <array>

#include "api/filter.h"
#include "base/text.h"
#include "fuzz/fuzz.h"

namespace lockstep::fuzz {

// Low enough for short inputs to reach.
inline constexpr api::Limits kLimits{.json_depth = 16, .filter_depth = 5, .in_values = 4, .filter_conditions = 12};

// Checks what a plan relies on in a client's filter.
inline void check_shape(const api::Filter& filter) {
  using enum api::Operator;
  const auto is_scalar = [](const json::Value& v) { return v.is_string() || v.is_number() || v.is_bool(); };
  const json::Value& operand = filter.operand;
  require(filter.op != is_member && filter.op != has, "only a policy has $member and $has");
  require(!filter.field.starts_with('$'), "an operator is never taken for a field");
  require(filter.op <= negation ? filter.field.empty() : filter.children.empty(), "a filter is a group or a test");
  if (filter.op == negation) {
    require(filter.children.size() == 1, "a negation has one child");
  } else if (filter.op >= equal && filter.op <= greater_or_equal) {
    require(is_scalar(operand) || operand["$field"].is_string(), "a comparison has a value or a field");
  } else if (filter.op == one_of) {
    require(operand.is_array() && std::ranges::all_of(operand.array(), is_scalar), "a list holds single values");
    require(operand.array().size() <= kLimits.in_values, "a list is within the limit");
  } else if (filter.op >= contains) {
    require(operand.is_string() && base::count_characters(operand.string()) <= api::kMaxPatternCharacters,
            "a text operator has text within the limit");
  }
  for (const api::Filter& child : filter.children) check_shape(child);
}

// A client's filter in object form, without the groups of one that parsing adds.
inline json::Value written(const api::Filter& filter) {
  using enum api::Operator;
  // In the order of api::Operator.
  constexpr std::array kNames{"$and",      "$or",        "$not",        "$eq",       "$lt",     "$lte",
                              "$gt",       "$gte",       "$in",         "$null",     "$member", "$has",
                              "$contains", "$icontains", "$startsWith", "$endsWith", "$like",   "$ilike"};
  const char* name = kNames.at(static_cast<std::size_t>(filter.op));
  if (filter.op > negation) {
    return json::Object{
        {filter.field, json::Object{{name, filter.op == is_null ? json::Value(true) : filter.operand}}}};
  }
  json::Array children;
  for (const api::Filter& child : filter.children) children.push_back(written(child));
  if (filter.op == negation) return json::Object{{name, children.front()}};
  if (children.size() == 1) return children.front();
  return json::Object{{name, std::move(children)}};
}

}  // namespace lockstep::fuzz
