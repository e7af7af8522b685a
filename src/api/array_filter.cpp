#include "api/array_filter.h"

#include <array>

#include <fmt/core.h>

#include "api/api_errors.h"
#include "base/error.h"
#include "base/text.h"

namespace lockstep::api {
namespace {

// In lower case and without underscores.
constexpr auto kWords = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"= == eq equals", "$eq"},
    {"!= <> ne neq notequals", "$ne"},
    {"> gt greaterthan after", "$gt"},
    {">= gte greaterthanorequal greaterorequal", "$gte"},
    {"< lt lessthan before", "$lt"},
    {"<= lte lessthanorequal lessorequal", "$lte"},
    {"in", "$in"},
    {"nin notin", "$nin"},
    {"between", "$between"},
    {"contains", "$contains"},
    {"notcontains", "$notContains"},
    {"icontains", "$icontains"},
    {"startswith", "$startsWith"},
    {"endswith", "$endsWith"},
    {"like", "$like"},
    {"ilike", "$ilike"},
    {"isnull isempty", "$null"},
    {"isnotnull isnotempty", "$exists"},
});

[[noreturn]] void refuse_array_filter(const std::string& message) { throw Error(errors::kInvalidFilter, message); }

json::Value condition(const json::Array& node) {
  const std::string& field = node[0].string();
  std::string word = base::lower(node[1].string());
  std::erase(word, '_');
  const auto* known =
      std::ranges::find_if(kWords, [&](const auto& entry) { return base::has_word(entry.first, word); });
  if (known == kWords.end()) {
    refuse_array_filter(fmt::format("'{}' in the filter on '{}' is not an operator.", node[1].string(), field));
  }
  const bool tests_for_null = known->second == "$null" || known->second == "$exists";
  if (field.starts_with('$') || node.size() > 3 || (node.size() == 2 && !tests_for_null)) {
    refuse_array_filter(fmt::format("The condition on '{}' must be [field, operator, value].", field));
  }
  return json::Object{
      {field, json::Object{{std::string(known->second), tests_for_null ? json::Value(true) : node[2]}}}};
}

}  // namespace

json::Value to_object_form(const json::Array& node) {
  if (node.size() >= 2 && node[0].is_string() && node[1].is_string()) return condition(node);
  const std::string word = node.empty() ? "" : base::lower(node[0].string());
  const bool is_named = word == "and" || word == "or";
  if (is_named && node.size() == 1) refuse_array_filter(fmt::format("The group '{}' has no conditions.", word));
  json::Array children;
  for (std::size_t i = is_named ? 1 : 0; i < node.size(); ++i) {
    if (!node[i].is_array())
      refuse_array_filter(R"(A filter in array form is [field, operator, value] or ["and" or "or", filter, …].)");
    children.push_back(to_object_form(node[i].array()));
  }
  return json::Object{{word == "or" ? "$or" : "$and", std::move(children)}};
}

}  // namespace lockstep::api
