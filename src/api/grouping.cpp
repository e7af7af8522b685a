#include "api/grouping.h"

#include <set>

#include <fmt/core.h>

#include "api/api_errors.h"
#include "api/refusal.h"
#include "base/text.h"

namespace lockstep::api {
namespace {

constexpr std::size_t kMaxEntries = 50;

[[noreturn]] void wrong_grouping(std::string_view key, std::string_view wanted) {
  throw validation_failed(fmt::format("query.{}", key), fmt::format("'{}' must be {}.", key, wanted));
}

const json::Array& entries_of(const json::Value& body, std::string_view key) {
  const json::Value& list = body[key];
  if ((!list.is_null() && !list.is_array()) || list.array().size() > kMaxEntries) {
    wrong_grouping(key, fmt::format("a list of at most {} entries", kMaxEntries));
  }
  return list.array();
}

// Whether it is an object that has only these keys, each holding text unless it is the filter.
bool has_shape(const json::Value& entry, std::string_view keys) {
  return entry.is_object() && std::ranges::all_of(entry.object(), [&](const json::Member& member) {
           return base::has_word(keys, member.key) &&
                  (member.value.is_string() || member.value.is_null() || member.key == "filter");
         });
}

GroupKey parse_key(const json::Value& entry) {
  if (entry.is_string()) return {entry.string(), "", entry.string()};
  GroupKey key{entry["field"].string(), entry["dateGranularity"].string(), entry["alias"].string()};
  if (!has_shape(entry, "field dateGranularity alias") || key.field.empty() ||
      !(entry["dateGranularity"].is_null() || base::has_word(kGranularities, key.granularity))) {
    wrong_grouping("groupBy",
                   "a list of names or of {field, alias?, dateGranularity?: day, week, month, quarter or year}");
  }
  if (key.alias.empty()) key.alias = key.field;
  return key;
}

Aggregation parse_aggregation(const json::Value& entry, const Limits& limits) {
  Aggregation aggregation{entry["function"].string(), entry["field"].string(), entry["alias"].string()};
  if (!has_shape(entry, "function field alias filter") || aggregation.alias.empty() ||
      !base::has_word("count count_distinct sum avg min max", aggregation.function)) {
    wrong_grouping("aggregations",
                   "a list of {function: count, count_distinct, sum, avg, min or max, alias, field?, filter?}");
  }
  if (aggregation.field == "*") aggregation.field.clear();
  if (aggregation.field.empty() && aggregation.function != "count") {
    throw Error(errors::kInvalidQuery,
                fmt::format("The {} '{}' needs a field.", aggregation.function, aggregation.alias));
  }
  if (!entry["filter"].is_null()) aggregation.where = parse_filter(entry["filter"], limits);
  return aggregation;
}

}  // namespace

Grouping parse_grouping(const json::Value& body, const Limits& limits) {
  Grouping grouping;
  std::set<std::string> aliases;
  const auto claim = [&](const std::string& alias) {
    if (!aliases.insert(alias).second) {
      throw Error(errors::kInvalidQuery, fmt::format("Two results are called '{}'. Give one another alias.", alias));
    }
  };
  for (const json::Value& entry : entries_of(body, "groupBy"))
    claim(grouping.keys.emplace_back(parse_key(entry)).alias);
  for (const json::Value& entry : entries_of(body, "aggregations")) {
    claim(grouping.aggregations.emplace_back(parse_aggregation(entry, limits)).alias);
  }
  if (const json::Value& having = body["having"]; !having.is_null()) {
    if (grouping.empty()) throw Error(errors::kInvalidQuery, "'having' needs groupBy or aggregations.");
    if (!having.is_object()) wrong_grouping("having", "a filter in object form");
    grouping.having = parse_filter(having, limits);
  }
  return grouping;
}

}  // namespace lockstep::api
