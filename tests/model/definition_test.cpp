#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/error.h"
#include "json/parse.h"
#include "model/fields/autonumber.h"
#include "model/fields/system_fields.h"
#include "model/fields/value_check.h"
#include "model/objects/object.h"
#include "model/platform/item_type.h"
#include "model/validation/json_schema.h"
#include "model/validation/schemas.h"
#include "model/validation/validation.h"

namespace lockstep::model {
namespace {

using testing::HasSubstr;

json::Value object_with(std::string_view fields) {
  return json::parse(fmt::format(R"({{"name":"thing","sharingModel":"private","fields":{}}})", fields));
}

std::string paths_and_codes(const Issues& issues) {
  std::string text;
  for (const Issue& issue : issues) text += fmt::format("{}{}={}", text.empty() ? "" : " ", issue.path, issue.code);
  return text;
}

TEST(CheckValue, GivesTheStoredFormOrOneProblem) {
  struct Case {
    std::string_view field, value, want;
  };
  constexpr Case kCases[] = {
      {R"({"type":"text"})", "42", "42"},
      {R"({"type":"text"})", "[1]", "!invalid_type"},
      {R"({"type":"text"})", R"("a\u0000b")", "!invalid_type"},
      {R"({"type":"text","maxLength":1})", R"("😀")", "😀"},
      {R"({"type":"text","required":true})", R"(" ")", "!required"},
      {R"({"type":"url"})", R"("javascript://x")", "!invalid_url"},
      {R"({"type":"email"})", R"("ann@host")", "!invalid_email"},
      {R"({"type":"phone"})", R"("12")", "!invalid_phone"},
      {R"({"type":"number"})", R"(" 12.50")", "12.5"},
      {R"({"type":"number"})", R"("")", "null"},
      {R"({"type":"number"})", "true", "!invalid_number"},
      {R"({"type":"number"})", "1e400", "!invalid_number"},
      {R"({"type":"number"})", "9007199254740993", "9007199254740993"},
      {R"({"type":"number"})", "0.12345678901234567890", "0.12345678901234568"},
      {R"({"type":"number"})", "123456789012345678901", "!invalid_number"},
      {R"({"type":"number","scale":5})", "123456789123456.12345", "!invalid_number"},
      {R"({"type":"currency","scale":2})", "1.125", "!max_scale"},
      {R"({"type":"number","min":1})", "0.99999999999999999999", "!min_value"},
      {R"({"type":"boolean"})", R"("false")", "0"},
      {R"({"type":"boolean"})", "2", "!invalid_boolean"},
      {R"({"type":"date"})", R"("2024-02-30")", "!invalid_date"},
      {R"({"type":"time"})", R"("24:00")", "!invalid_time"},
      {R"({"type":"json"})", R"("")", R"("")"},
      {R"({"type":"tags"})", R"("one")", R"(["one"])"},
      {R"({"type":"select","options":[{"value":"red"}]})", R"(["red"])", "!invalid_type"},
      {R"({"type":"multiselect","options":[{"value":"red"}]})", R"(["red","RED"])", "!invalid_option"},
      {R"({"type":"user"})", "7", "!invalid_type"},
  };
  for (const auto& [definition, value, want] : kCases) {
    Issues issues;
    const auto object = compile_object(object_with(fmt::format(R"({{"f":{}}})", definition)), issues);
    ASSERT_TRUE(object) << summarize(issues);
    Problems problems;
    const Cell cell = check_value(*object->find("f"), json::parse(value), problems);
    EXPECT_EQ(problems.empty() ? cell.value_or("null") : fmt::format("!{}", problems.front().code), want)
        << definition << " " << value;
  }
}

TEST(ValidateItem, NamesThePathAndTheCodeOfEachIssue) {
  const std::pair<std::string, std::string> cases[] = {
      {R"({"select":{"type":"text"},"id":{"type":"text"}})", ""},
      {R"({"a":{"type":"hologram"}})", "fields.a.type=invalid_value"},
      {R"({"Bad":{"type":"text"}})", "fields.Bad=invalid_key"},
      {R"({"xmin":{"type":"text"}})", "fields.xmin=invalid_key"},
      {R"({"a":{"type":"text","colour":1}})", "fields.a=unrecognized_keys"},
      {R"({"a":{"type":"text","maxLength":0}})", "fields.a.maxLength=too_small"},
      {R"({"a":{"type":"number","maxLength":3}})", "fields.a.maxLength=custom"},
      {R"({"parent":{"type":"tree"}})", ""},
      {R"({"a":{"type":"lookup"}})", "fields.a.reference=custom"},
      {R"({"a":{"type":"select"}})", "objects.thing.fields.a.options=field/choice-without-options"},
      {R"({"a":{"type":"json","unique":true}})", "fields.a.unique=custom"},
      {R"({"a":{"type":"autonumber","autonumberFormat":"{b}-{0}"}})", "fields.a.autonumberFormat=custom"},
      {R"({"created_at":{"type":"number"}})", "fields.created_at.type=custom"},
      {fmt::format(R"({{"{0:a<64}":{{"type":"text"}}}})", ""), fmt::format("fields.{0:a<64}=invalid_key", "")},
  };
  for (const auto& [fields, want] : cases)
    EXPECT_EQ(paths_and_codes(validate_item("object", "thing", object_with(fields))), want) << fields;
}

TEST(ValidateItem, ReportsOnlyTheBranchOfAUnionThatWasMeant) {
  const auto issues_of = [](std::string_view entry) {
    return paths_and_codes(validate_item(
        "app", "desk", json::parse(fmt::format(R"({{"name":"desk","label":"D","navigation":[{}]}})", entry))));
  };
  EXPECT_EQ(issues_of(R"({"id":"nav","label":"N","type":"object"})"), "navigation.0.objectName=invalid_type");
  EXPECT_EQ(issues_of(R"({"id":"nav","label":"N","type":"portal"})"), "navigation.0.type=invalid_union");
}

TEST(ValidateItem, HoldsTheRulesThatTieKeysTogether) {
  struct Case {
    std::string_view type, keys, want;
  };
  constexpr Case kCases[] = {
      {"action", R"("type":"url")", "target=custom"},
      {"action", R"("type":"url","target":"/x","body":{"language":"js","source":"1"})", "body=custom"},
      {"action", R"("operation":"update","patch":{"a":1})", ""},
      {"report", R"("type":"joined")", "blocks=custom"},
      {"dataset", R"("object":"oo","dimensions":[],"measures":[{"name":"mm","aggregate":"sum"}])", "measures=custom"},
      {"datasource", R"("driver":"postgres","config":{})", "config.database=custom"},
      {"datasource", R"("driver":"postgres","config":{"url":"postgres://app@db:5432/x"})", ""},
      {"datasource", R"("driver":"postgres","config":{"url":"postgres://app:pw@db/x"})", "config.url=custom"},
  };
  for (const auto& [type, keys, want] : kCases) {
    const json::Value body = json::parse(fmt::format(R"({{"name":"item","label":"L",{}}})", keys));
    EXPECT_EQ(paths_and_codes(validate_item(type, "item", body)), want) << keys;
  }
}

TEST(Schemas, EveryTypeThatCanBeStoredHasOneThatRefusesRubbish) {
  for (const ItemType& type : item_types()) {
    if (type.writes == Writes::listing_only) continue;
    EXPECT_FALSE(validate_item(type.name, "x", json::parse(R"({"name":"x","label":[],"rubbish":1})")).empty())
        << type.name;
  }
  for (const char* driver : {"mongodb", "mysql", "postgres", "sqlite"}) {
    Issues issues;
    check_schema(fmt::format("datasource.{}", driver), json::Object{{"rubbish", 1}}, "config", issues);
    EXPECT_THAT(paths_and_codes(issues), HasSubstr("config=unrecognized_keys")) << driver;
  }
  EXPECT_THROW(JsonSchema(json::parse(R"({"unevaluatedItems":false})")), std::invalid_argument);
}

TEST(Schemas, ARuleCannotHaveAKeywordThatWouldCheckNothing) {
  for (const char* text : {R"({"minLength":"3"})", R"({"type":5})", R"({"type":["string","text"]})", R"({"enum":"a"})",
                           R"({"items":{"required":"a"}})", R"({"maximum":"1"})", R"({"anyOf":{}})"}) {
    EXPECT_THROW(JsonSchema(json::parse(text), JsonSchema::Reading::standard), std::invalid_argument) << text;
  }
}

TEST(Hooks, AMisspeltEventIsRefused) {
  const json::Value hook = json::parse(R"({"name":"guard","object":"thing","events":["afterFind","beforeUpdat"],
                                           "body":{"language":"js","source":""}})");
  EXPECT_THAT(paths_and_codes(validate_item("hook", "guard", hook)), HasSubstr("events.1="));
}

TEST(Schemas, AnEnumIgnoresTheOrderOfKeysAndTheSpellingOfNumbers) {
  const JsonSchema schema(json::parse(R"({"enum":[1,[2],{"a":1,"b":2}]})"), JsonSchema::Reading::standard);
  constexpr std::pair<std::string_view, bool> kCases[] = {
      {"1.0", true}, {"[2.0]", true}, {R"({"b":2,"a":1})", true}, {R"("1")", false}, {R"({"a":2,"b":1})", false},
  };
  for (const auto& [text, want] : kCases) {
    Issues issues;
    schema.check(json::parse(text), "", issues);
    EXPECT_EQ(issues.empty(), want) << text;
  }
}

TEST(SystemFields, ComeOffAsTheyWentOn) {
  for (const char* text : {R"({"name":"t","fields":{"note":{"type":"textarea"},"title":{"type":"text"}}})",
                           R"({"name":"t","nameField":"title","fields":{"title":{"type":"text"}}})",
                           R"({"name":"t","systemFields":false,"fields":{"title":{"type":"text"}}})",
                           R"({"name":"t","fields":{"owner_id":{"type":"user","system":true}}})"}) {
    const json::Value stored = json::parse(text);
    EXPECT_TRUE(json::Value(without_system_fields(with_system_fields(stored), stored)) == stored) << text;
  }
}

TEST(Autonumber, SplitsItsFormatAtTheFirstRunOfZeros) {
  const auto render = [](std::string_view format) {
    const Autonumber number = render_autonumber(format, base::parse_date("2026-03-04").value(),
                                                [](std::string_view) { return std::string("eu"); });
    return fmt::format("{}|{}|{}", number.prefix, number.width, number.suffix);
  };
  EXPECT_EQ(render("INV-{YY}{MM}-{region}-{000}/{00}"), "INV-2603-eu-|3|/{00}");
  EXPECT_EQ(render("{YYYYMMDD}."), "20260304.|1|");
}

}  // namespace
}  // namespace lockstep::model
