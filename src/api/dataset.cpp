#include "api/dataset.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

namespace lockstep::api {
namespace {

bool is_nested(std::string_view key, const json::Value& operand) {
  const json::Object& inner = operand.object();
  return !key.starts_with('$') && !inner.empty() &&
         std::ranges::none_of(inner, [](const json::Member& member) { return member.key.starts_with('$'); });
}

void add_paths(const std::string& path, const json::Value& operand, json::Array& tests) {
  if (!is_nested(path, operand)) {
    tests.emplace_back(json::Object{{path, operand}});
    return;
  }
  for (const auto& [key, inner] : operand.object()) add_paths(fmt::format("{}.{}", path, key), inner, tests);
}

json::Value flatten(const json::Value& filter);

json::Value flatten_each(const json::Value& filters) {
  if (!filters.is_array()) return filters;
  json::Array flat;
  for (const json::Value& filter : filters.array()) flat.push_back(flatten(filter));
  return flat;
}

json::Value flatten(const json::Value& filter) {
  if (!filter.is_object()) return filter;
  std::vector<json::Member> plain;
  json::Array tests;
  for (const json::Member& entry : filter.object()) {
    if (is_nested(entry.key, entry.value)) {
      add_paths(entry.key, entry.value, tests);
    } else if (entry.key == "$and" || entry.key == "$or") {
      plain.push_back({entry.key, flatten_each(entry.value)});
    } else {
      plain.push_back({entry.key, entry.key == "$not" ? flatten(entry.value) : entry.value});
    }
  }
  if (tests.empty()) return json::Object(std::move(plain));
  tests.emplace_back(json::Object(std::move(plain)));
  return json::Object{{"$and", std::move(tests)}};
}

Measure parse_measure(const json::Value& entry, const Limits& limits) {
  const json::Value& derived = entry["derived"];
  Measure measure{.name = entry["name"].string(),
                  .function = (derived.is_null() ? entry["aggregate"] : derived["op"]).string(),
                  .path = entry["field"].string() == "*" ? "" : entry["field"].string(),
                  .where = parse_path_filter(entry["filter"], limits),
                  .operands = json::strings_in(derived["of"]),
                  .label = entry["label"],
                  .format = entry["format"].string(),
                  .currency = entry["currency"].string()};
  const auto require = [&](bool holds, std::string_view complaint) {
    if (!holds) throw Error(kDatasetInvalid, fmt::format("The measure '{}' {}.", measure.name, complaint));
  };
  require(!measure.function.empty(), "needs an aggregate, or must be derived");
  if (derived.is_null()) {
    require(!measure.path.empty() || measure.function == "count", "needs a field");
  } else {
    require(measure.is_derived(), "is derived from nothing");
    require(measure.function != "ratio" || measure.operands.size() == 2, "is a ratio, so it needs two measures");
    require(entry["filter"].is_null(), "is derived, so its filter belongs on the measures that it is made from");
  }
  return measure;
}

template <typename Named>
const Named* find_named(const std::vector<Named>& all, std::string_view name) {
  const auto found = std::ranges::find(all, name, &Named::name);
  return found == all.end() ? nullptr : &*found;
}

}  // namespace

const Dimension* Dataset::dimension(std::string_view wanted) const { return find_named(dimensions, wanted); }

const Measure* Dataset::measure(std::string_view wanted) const { return find_named(measures, wanted); }

Dataset parse_dataset(const json::Value& body, const Limits& limits) {
  Dataset dataset{body["name"].string(), body["object"].string(), json::strings_in(body["include"]),
                  parse_path_filter(body["filter"], limits)};
  for (const json::Value& entry : body["dimensions"].array()) {
    dataset.dimensions.push_back(
        {entry["name"].string(), entry["field"].string(), entry["dateGranularity"].string(), entry["label"]});
  }
  for (const json::Value& entry : body["measures"].array()) dataset.measures.push_back(parse_measure(entry, limits));

  const auto require_distinct = [](const auto& members) {
    std::set<std::string_view> names;
    for (const auto& member : members) {
      if (!names.insert(member.name).second) {
        throw Error(kDatasetInvalid, fmt::format("The dataset defines '{}' twice.", member.name));
      }
    }
  };
  require_distinct(dataset.dimensions);
  require_distinct(dataset.measures);
  return dataset;
}

Filter parse_path_filter(const json::Value& value, const Limits& limits) {
  return value.is_null() ? Filter() : parse_filter(flatten(value), limits);
}

}  // namespace lockstep::api
