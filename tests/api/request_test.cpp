#include <array>
#include <utility>
#include <vector>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "api/query.h"
#include "api/writes.h"
#include "base/error.h"
#include "base/function_ref.h"
#include "base/text.h"
#include "json/parse.h"
#include "json/write.h"
#include "url/url.h"

namespace lockstep::api {
namespace {

// A request, and either what it is read as or the code of its refusal.
using Cases = std::vector<std::pair<std::string, std::string>>;

void expect_all(const Cases& cases, base::FunctionRef<std::string(const std::string&)> read) {
  for (const auto& [request, want] : cases) {
    try {
      EXPECT_EQ(read(request), want) << request;
    } catch (const Error& error) {
      EXPECT_EQ(error.code().name, want) << request << ": " << error.what();
    }
  }
}

// A group of one is shown as that one.
std::string text_of(const Filter& filter) {
  static constexpr std::array kNames{
      "and",  "or",     "not", "=",        "<",         "<=",     ">",    ">=",   "in",
      "null", "member", "has", "contains", "icontains", "starts", "ends", "like", "ilike"};
  const char* name = kNames.at(static_cast<std::size_t>(filter.op));
  if (!filter.field.empty())
    return fmt::format("{} {}{}", filter.field, name,
                       filter.operand.is_null() ? "" : " " + json::to_string(filter.operand));
  std::vector<std::string> children;
  children.reserve(filter.children.size());
  for (const Filter& child : filter.children) children.push_back(text_of(child));
  if (children.size() == 1 && filter.op != Operator::negation) return children.front();
  return fmt::format("{}({})", name, base::join(children, ", "));
}

// Only what differs from an empty query.
std::string text_of(const ListQuery& query) {
  std::vector<std::string> parts;
  if (!query.selection.fields.empty()) parts.push_back("fields " + base::join(query.selection.fields, ","));
  for (const Expand& expand : query.selection.expand) parts.push_back("expand " + expand.field);
  if (!query.where.children.empty()) parts.push_back("where " + text_of(query.where));
  if (!query.search.text.empty()) parts.push_back("search " + query.search.text);
  for (const Sort& sort : query.order) parts.push_back((sort.descending ? "down " : "up ") + sort.field);
  if (query.limit) parts.push_back(fmt::format("limit {}", query.limit.value_or(0)));
  if (query.offset > 0) parts.push_back(fmt::format("offset {}", query.offset));
  if (!query.count) parts.emplace_back("uncounted");
  return base::join(parts, "; ");
}

std::string text_of(const WriteRequests& writes) {
  std::vector<std::string> parts;
  parts.reserve(writes.size());
  for (const WriteRequest& write : writes) {
    parts.push_back(fmt::format("{} {}/{} {}{}", name_of(write.action), write.object, write.id.value_or("-"),
                                json::to_string(write.data), write.has_links ? " linked" : ""));
  }
  return base::join(parts, "; ");
}

TEST(Filter, IsReadInEitherForm) {
  const Cases cases{
      {R"({})", "and()"},
      {R"({"a":1,"b":null})", "and(a = 1, b null)"},
      {R"({"a":{"$ne":"x"}})", R"(not(a = "x"))"},
      {R"({"a":{"$nin":[1,2]}})", "not(a in [1,2])"},
      {R"({"a":{"$between":[1,2]}})", "and(a >= 1, a <= 2)"},
      {R"({"a":{"$exists":true}})", "not(a null)"},
      {R"({"a":{"$contains":12}})", R"(a contains "12")"},
      {R"({"a":{"$lt":{"$field":"b"}}})", R"(a < {"$field":"b"})"},
      {R"({"$or":[{"a":1},{"$not":{"b":2}}]})", "or(a = 1, not(b = 2))"},
      {R"(["a","GREATER_THAN",1])", "a > 1"},
      {R"(["or",["a","=",1],["b","is_null"]])", "or(a = 1, b null)"},
      {R"([["a","=",1],["b","=",2]])", "and(a = 1, b = 2)"},
      {R"("a")", "INVALID_FILTER"},
      {R"({"a":{}})", "INVALID_FILTER"},
      {R"({"a":[1]})", "INVALID_FILTER"},
      {R"({"a":{"$near":1}})", "INVALID_FILTER"},
      {R"({"$nor":[]})", "INVALID_FILTER"},
      {R"({"a":{"$in":[null]}})", "INVALID_FILTER"},
      {R"({"a":{"$between":[1]}})", "INVALID_FILTER"},
      {R"({"a":{"$like":"x\\"}})", "INVALID_FILTER"},
      {R"({"a":{"$member":true}})", "INVALID_FILTER"},
      {R"(["or"])", "INVALID_FILTER"},
      {R"(["a",">"])", "INVALID_FILTER"},
  };
  expect_all(cases, [](const std::string& text) { return text_of(parse_filter(json::parse(text), {})); });
}

TEST(Filter, IsTakenUpToEachLimit) {
  const Cases cases{
      {R"({"$not":{"a":1}})", "not(a = 1)"},     {R"({"$not":{"$not":{"a":1}}})", "INVALID_FILTER"},
      {R"({"a":{"$in":[1,2]}})", "a in [1,2]"},  {R"({"a":{"$in":[1,2,3]}})", "INVALID_FILTER"},
      {R"({"a":1,"b":2})", "and(a = 1, b = 2)"}, {R"({"a":1,"b":2,"c":3})", "INVALID_FILTER"},
  };
  expect_all(cases, [](const std::string& text) {
    return text_of(parse_filter(json::parse(text), {.filter_depth = 2, .in_values = 2, .filter_conditions = 2}));
  });
}

TEST(Query, IsReadFromAUrl) {
  const Cases cases{
      {"", ""},
      {"$select=a,b&$top=5&$skip=10&$count=false", "fields a,b; limit 5; offset 10; uncounted"},
      {"sort=-a,b%20desc&sort=c", "down a; down b; up c"},
      {R"(sort={"a":"desc"})", "down a"},
      {R"(filter={"a":1}&b=x)", R"(where and(a = 1, b = "x"))"},
      {"populate=owner&search=ink", "expand owner; search ink"},
      {"top=5&limit=5", "limit 5"},
      {"top=5&limit=6", "INVALID_REQUEST"},
      {"top=-1", "INVALID_REQUEST"},
      {"sort=a%20sideways", "INVALID_SORT"},
      {"filter={", "INVALID_FILTER"},
      {"filter={}&filter={}", "INVALID_FILTER"},
      {"a=[object Object]", "INVALID_FILTER"},
      {"groupBy=a", "INVALID_QUERY"},
      {"$apply=x", "UNSUPPORTED_QUERY_PARAM"},
      {"object=other", "QUERY_OBJECT_MISMATCH"},
  };
  expect_all(cases, [](const std::string& text) { return text_of(parse_list_url("task", url::parse_form(text), {})); });
}

TEST(Query, IsReadFromABody) {
  const Cases cases{
      {R"({"object":"task","where":{"a":1},"limit":0})", "where a = 1; limit 0"},
      {R"({"orderBy":[{"field":"a","order":"desc"},{"field":"b"}]})", "down a; up b"},
      {R"({"expand":{"owner":{"fields":["name"]}},"where":null})", "expand owner"},
      {R"({"search":{"query":"ink","fuzzy":false}})", "search ink"},
      {R"({"search":{"query":"ink","fuzzy":true}})", "NOT_IMPLEMENTED"},
      {R"([])", "VALIDATION_FAILED"},
      {R"({"limit":1.5})", "VALIDATION_FAILED"},
      {R"({"fields":[1]})", "VALIDATION_FAILED"},
      {R"({"cursor":"x"})", "VALIDATION_FAILED"},
  };
  expect_all(cases, [](const std::string& text) { return text_of(parse_list_body("task", json::parse(text), {})); });
}

TEST(Query, OfAnExportTakesEveryRecordUnlessItHasALimit) {
  const Cases cases{
      {"", "csv: limit 1000000000; uncounted"},
      {"format=XLSX&orderby=-a&limit=99999999", "xlsx: down a; limit 99999999; uncounted"},
      {"format=pdf", "VALIDATION_ERROR"},
      {"offset=1", "VALIDATION_ERROR"},
  };
  expect_all(cases, [](const std::string& text) {
    const ExportQuery query = parse_export(url::parse_form(text), {});
    return query.format + ": " + text_of(query.list);
  });
}

TEST(Writes, OnOneObjectAreReadWithTheirOptions) {
  const Cases cases{
      {R"({"operation":"create","records":[{"id":"1","data":{"a":1}}]})", R"(create task/1 {"a":1,"id":"1"})"},
      {R"({"operation":"upsert","records":[{"data":{"id":"1"}},{"data":{}}]})",
       R"(upsert task/1 {"id":"1"}; create task/- {})"},
      {R"({"operation":"delete","records":[{"id":"1"}],"options":{"atomic":true}})", "atomic delete task/1 {}"},
      {R"({"operation":"merge","records":[]})", "VALIDATION_FAILED"},
      {R"({"operation":"update","records":[{"id":1}]})", "VALIDATION_FAILED"},
      {R"({"operation":"create","records":[],"object":"other"})", "VALIDATION_FAILED"},
      {R"({"operation":"create","records":[],"options":{"atomic":"yes"}})", "VALIDATION_FAILED"},
      {R"({"operation":"create","records":[],"options":{"validateOnly":true}})", "VALIDATION_FAILED"},
      {fmt::format(R"({{"operation":"create","records":{}}})", json::to_string(json::Array(kMaxWrites + 1))),
       "BATCH_TOO_LARGE"},
  };
  expect_all(cases, [](const std::string& text) {
    const Bulk bulk = parse_object_batch("task", json::parse(text));
    return (bulk.is_atomic ? "atomic " : "") + text_of(bulk.writes);
  });
}

TEST(Writes, OfABatchMayReferToEarlierOnes) {
  const Cases cases{
      {R"({"operations":[{"object":"a"},{"object":"b","data":{"to":{"$ref":0}}}]})",
       R"(create a/- {}; create b/- {"to":{"$ref":0}} linked)"},
      {R"({"operations":[{"object":"a","action":"update","data":{"id":"1"}}]})", R"(update a/1 {"id":"1"})"},
      {R"({"operations":[{"object":"a","data":{"to":[{"$ref":0}]}}]})", "BATCH_UNRESOLVED_REF"},
      {R"({"operations":[{"object":"a","action":"delete"}]})", "VALIDATION_FAILED"},
      {R"({"operations":[{"object":"a","action":"upsert"}]})", "VALIDATION_FAILED"},
      {R"({"operations":[],"atomic":false})", "BATCH_NOT_ATOMIC"},
  };
  expect_all(cases, [](const std::string& text) { return text_of(parse_batch(json::parse(text))); });
  EXPECT_EQ(json::to_string(with_links(json::parse(R"({"one":{"$ref":1},"many":["x",{"$ref":0}]})"), {"p", "q"})),
            R"({"one":"q","many":["x","p"]})");
}

}  // namespace

}  // namespace lockstep::api
