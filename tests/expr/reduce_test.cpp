#include "expr/reduce.h"

#include <gtest/gtest.h>

#include "expr/parse.h"
#include "json/parse.h"
#include "json/write.h"

namespace lockstep::expr {
namespace {

using Case = std::pair<std::string_view, std::string_view>;

std::string reduced(std::string_view policy) {
  const json::Value user = json::parse(
      R"({"id":"u1","email":"ann@example.com","organization_id":null,"positions":["agent","lead"],"holes":[null]})");
  const auto filter = reduce(parse(policy, Syntax::policy), user.object());
  return filter ? json::to_string(*filter) : "nothing";
}

TEST(Reduce, TurnsTestsOfColumnsIntoConditions) {
  constexpr Case kCases[] = {
      {"n < 6", R"({"n":{"$lt":6}})"},
      {"record.n >= -1.50", R"({"n":{"$gte":-1.5}})"},
      {"6 < n", R"({"n":{"$gt":6}})"},
      {"6u <= n", R"({"n":{"$gte":6}})"},
      {"'a' > record.s", R"({"s":{"$lt":"a"}})"},
      {"6 >= n", R"({"n":{"$lte":6}})"},
      {"n != 9007199254740993", R"({"n":{"$ne":9007199254740993}})"},
      {"who = current_user.id", R"({"who":{"$eq":"u1"}})"},
      {"current_user.email == who", R"({"who":{"$eq":"ann@example.com"}})"},
      {"n == null", R"({"n":{"$null":true}})"},
      {"null != n", R"({"n":{"$null":false}})"},
      {"low <= record.high", R"({"low":{"$lte":{"$field":"high"}}})"},
      {"active", R"({"active":{"$eq":true}})"},
      {"!record.active", R"({"$not":{"active":{"$eq":true}}})"},
      {"s in ['a', current_user.id]", R"({"s":{"$in":["a","u1"]}})"},
      {"s in []", R"({"s":{"$in":[]}})"},
      {"s in ['a', null]", R"({"$or":[{"s":{"$in":["a"]}},{"s":{"$null":true}}]})"},
      {"s IN (current_user.positions)", R"({"s":{"$in":["agent","lead"]}})"},
      {"who in current_user.org_user_ids", R"({"who":{"$member":true}})"},
      {"current_user.id in record.watchers", R"({"watchers":{"$has":"u1"}})"},
      {"s.startsWith('a%')", R"({"s":{"$startsWith":"a%"}})"},
      {"record.s.endsWith(current_user.id)", R"({"s":{"$endsWith":"u1"}})"},
      {"s.contains('a')", R"({"s":{"$contains":"a"}})"},
      {"a > 1 && b > 2 && !(c > 3 || false)",
       R"({"$and":[{"a":{"$gt":1}},{"b":{"$gt":2}},{"$not":{"$or":[{"c":{"$gt":3}},{"$or":[]}]}}]})"},
      {"true || unknown == 1", R"({"$or":[{},{"unknown":{"$eq":1}}]})"},
  };
  for (const auto& [policy, want] : kCases) EXPECT_EQ(reduced(policy), want) << policy;
}

TEST(Reduce, DecidesTestsWithoutAColumn) {
  for (const auto* policy : {"true", "1 = 1", "1 == 1.0", "9 < 10", "'a' <= 'b'", "1 != 'a'", "current_user.id != null",
                             "'lead' in current_user.positions", "current_user.id in ['u0', 'u1']",
                             "current_user.email.endsWith('@example.com')", "current_user.email.contains('@')"}) {
    EXPECT_EQ(reduced(policy), "{}") << policy;
  }
  for (const auto* policy : {"false", "1 > 1", "true == false", "current_user.id == null", "current_user.id == 'u2'",
                             "'manager' in current_user.positions", "current_user.email.startsWith('bob')"}) {
    EXPECT_EQ(reduced(policy), R"({"$or":[]})") << policy;
  }
}

TEST(Reduce, GivesNothingIfAnyPartIsNotAFilter) {
  constexpr std::string_view kPolicies[] = {
      // A variable that is null, unknown or of the wrong shape.
      "org == current_user.organization_id", "org != current_user.organization_id",
      "current_user.organization_id == null", "org in [current_user.organization_id]",
      "org in current_user.organization_id", "s in current_user.holes", "s == current_user.nope",
      "s == current_user.positions", "current_user.positions != 'guest'", "s in current_user.id", "s == current_user",
      "'u1' in current_user.org_user_ids", "s == current_user.org_user_ids", "s == previous.s",
      // Beyond the grammar.
      "n + 1 > 2", "-n < 1", "upper(s) == 'A'", "s.matches('a')", "s.contains()", "company.name == 'a'",
      "record.company.name == 'a'", "record['$or'] == 1", "a ? b : c", "tags.exists(x, x == 1)", "record", "1", "null",
      // An operand that no filter takes.
      "n < null", "n < true", "1 < 'a'", "s == ['a']", "s == b'a'", R"(s == '\000')", "s in [t]", "s in t", "null in t",
      "s.startsWith(t)", "s.startsWith(1)"};
  for (const std::string_view policy : kPolicies) {
    const std::string text(policy);
    for (const std::string& whole : {text, "!(" + text + ")", "true || (" + text + ")"}) {
      EXPECT_EQ(reduced(whole), "nothing") << whole;
    }
  }
}

}  // namespace
}  // namespace lockstep::expr
