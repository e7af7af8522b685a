// The input is the query string of a list, a get or an export, or else the JSON body of a query.

#include <set>

#include "api/query.h"
#include "fuzz/filters.h"
#include "json/parse.h"
#include "url/url.h"

namespace lockstep::fuzz {
namespace {

// These two check what they are given, and put it in a form that can be compared.
json::Value checked(const api::Selection& selection) {
  json::Array expanded;
  for (const api::Expand& expand : selection.expand) {
    check_shape(expand.where);
    expanded.emplace_back(json::Array{expand.field, checked(expand.selection), written(expand.where)});
  }
  return json::Array{json::array_of(selection.fields), std::move(expanded)};
}

json::Value checked(const api::ListQuery& query) {
  require(query.limit.value_or(0) >= 0 && query.offset >= 0, "a page has no negative bound");
  check_shape(query.where);
  json::Array order;
  for (const api::Sort& sort : query.order) order.emplace_back(json::Array{sort.field, sort.descending});
  return json::Array{
      checked(query.selection), written(query.where), query.search.text, json::array_of(query.search.fields),
      std::move(order),         query.limit,          query.offset,      query.count};
}

void check_grouping(const api::Grouping& grouping) {
  std::set<std::string> aliases;
  for (const api::GroupKey& key : grouping.keys) {
    require(key.granularity.empty() || base::has_word("day week month quarter year", key.granularity),
            "a granularity is a known one");
    aliases.insert(key.alias);
  }
  for (const api::Aggregation& aggregation : grouping.aggregations) {
    require(base::has_word("count count_distinct sum avg min max", aggregation.function), "a function is a known one");
    require(!aggregation.field.empty() || aggregation.function == "count", "only a count needs no field");
    check_shape(aggregation.where);
    aliases.insert(aggregation.alias);
  }
  require(aliases.size() == grouping.keys.size() + grouping.aggregations.size(), "aliases are distinct");
  check_shape(grouping.having);
}

void run_body(const json::Value& body) {
  const auto query = unless_refused([&] { return api::parse_list_body("item", body, kLimits); });
  if (!query) return;
  checked(*query);
  check_grouping(query->grouping);
}

void run_list(const api::Parameters& pairs) {
  const auto query = unless_refused([&] { return api::parse_list_url("item", pairs, kLimits); });
  if (!query) return;
  const json::Value asked = checked(*query);

  json::Object body;
  for (const auto& [key, value] : pairs) {
    // A body cannot repeat a key, and refuses these three where a URL takes them for fields.
    if (body.find(key) != nullptr || base::has_word("cursor distinct joins", key)) return;
    if (base::has_word("groupBy aggregations having", key)) return;  // Text in a URL, and lists or maps in a body.
    body.set(key, value);
  }
  require(checked(api::parse_list_body("item", body, kLimits)) == asked, "a body asks what the same URL asks");
}

void run(std::string_view text) {
  require(url::percent_decode(url::percent_encode(text)) == text, "encoded bytes read back");
  require(url::percent_decode(text).size() <= text.size(), "decoding adds nothing");
  if (const auto body = json::try_parse(text)) return run_body(*body);

  const api::Parameters pairs = url::parse_form(text);
  std::string form;
  for (const auto& [key, value] : pairs) form += url::percent_encode(key) + "=" + url::percent_encode(value) + "&";
  require(url::parse_form(form) == pairs, "a form reads back");

  run_list(pairs);
  if (const auto selection = unless_refused([&] { return api::parse_selection(pairs, kLimits); })) checked(*selection);
  if (const auto file = unless_refused([&] { return api::parse_export(pairs, kLimits); })) {
    checked(file->list);
    require(file->list.limit && *file->list.limit <= kLimits.export_rows, "an export is within the limit");
    require(base::has_word("csv json xlsx", file->format), "an export has a known format");
  }
}

}  // namespace
}  // namespace lockstep::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  lockstep::fuzz::run(lockstep::fuzz::text_of(data, size));
  return 0;
}
