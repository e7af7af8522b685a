#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "api/filter.h"

namespace lockstep::api {

inline constexpr std::string_view kGranularities = "day week month quarter year";

struct GroupKey {
  std::string field;
  std::string granularity;  // Empty, or one of kGranularities.
  std::string alias;
};

struct Aggregation {
  std::string function;  // count, count_distinct, sum, avg, min or max.
  std::string field;     // Empty to count rows.
  std::string alias;
  Filter where;
};

// The part of a query that asks for groups in place of records.
struct Grouping {
  std::vector<GroupKey> keys;
  std::vector<Aggregation> aggregations;
  Filter having;

  bool empty() const { return keys.empty() && aggregations.empty(); }
};

// Reads `groupBy`, `aggregations` and `having` from a query's body. Throws Error.
Grouping parse_grouping(const json::Value& body, const Limits& limits);

}  // namespace lockstep::api
