#include "expr/program.h"

#include <gmock/gmock.h>

#include "expr/check.h"
#include "expr/evaluation.h"
#include "expr/sources.h"

namespace lockstep::expr {
namespace {

using testing::ElementsAre;

TEST(Program, KeepsIntsApartFromStoredNumbers) {
  expect_results({
      {"[7 / 2, -7 / 2, -7 % 2, 7.0 / 2, 7u / 2u, 2 * 3 - -(1 + 1)]", "[3,-3,-1,3.5,3,8]"},
      {"[record.seven / 2, int(record.seven) / 2, record.seven % 2, -record.half]", "[3.5,3,1,-0.5]"},
      {"[record.seven == 7, 1 == 1.0, 1u < 2, -1 < 1u, 2 >= 2.5, 2 <= 2]", "[true,true,true,true,false,true]"},
      {"9007199254740993 > 9007199254740992.0", "true"},
      {"[0.1 + 0.2, 1e21, 1e-7, -0.0]", "[0.3,1e+21,1e-7,0]"},
      {"[record.seven / 0, 0.0 / 0.0, record.huge, 0.0 / 0.0 == 0.0 / 0.0]", "[null,null,null,false]"},
      {"[9007199254740992, -9007199254740993]", R"([9007199254740992,"-9007199254740993"])"},
      {"-9223372036854775808 % -1", "0"},
      {"1 / 0", "/: divides by zero"},
      {"1 % 0", "%: divides by zero"},
      {"9223372036854775807 + 1", "+: gives a result that is out of range"},
      {"-9223372036854775808 / -1", "/: gives a result that is out of range"},
      {"-(-9223372036854775808)", "-: gives a result that is out of range"},
      {"0u - 1u", "-: gives a result that is out of range"},
      {"1u + 1", "+: cannot take values of these types"},
  });
}

TEST(Program, FailsOnNullUnlessTheOtherSideDecides) {
  expect_results({
      {"[record.none == null, record.word != null, [] == null, record.none == 0]", "[true,true,false,false]"},
      {"record.none + 1", "+: cannot take null"},
      {"record.none > 1", ">: cannot take null"},
      {"!record.none", "!: cannot take null"},
      {"record.word + record.seven", "+: cannot take values of these types"},
      {"record.none != null && record.none > 1", "false"},
      {"[record.none > 1 || true, 1 / 0 > 1 && false, false || 1 || true]", "[true,false,true]"},
      {"record.none > 1 || false", ">: cannot take null"},
      {"true && record.none", "&&: needs true or false"},
      {"[record.yes ? 1 : 1 / 0, record.seven > 9 ? record.seven : null]", "[1,null]"},
      {"record.none ? 1 : 2", "?: needs true or false"},
  });
}

TEST(Program, ReadsFieldsListsAndMaps) {
  expect_results({
      {"[has(record.none), has(record.nope), has(record.extra.m), has(record.extra.x)]", "[true,false,true,false]"},
      {"[record['word'], record['wo' + 'rd'], record.extra.n[0], record.tags[1.0]]", R"(["Hello","Hello",1,"b"])"},
      {"['agent' in os.user.positions, 'n' in record.extra, 7 in [record.seven], 1 in []]", "[true,true,true,false]"},
      {"record.tags + [record.extra]", R"(["a","b",{"n":[1],"m":null}])"},
      {"[{'a': 1, 2: [3]} == {2: [3.0], 'a': 1}, {'a': 1} == {'b': 1}, [1] == [1, 2]]", "[true,false,false]"},
      {"{1: 'a', '1': 'b', true: 'c'}", R"({"1":"b","true":"c"})"},
      {"['a' < 'b', false < true, b'a' + b'b' == b'ab', 'a' == b'a']", "[true,true,true,false]"},
      {"record.nope", "nope: is not a field here"},
      {"has(previous.word)", "previous: has no value here"},
      {"record.none.x", "x: is asked of null"},
      {"record.tags[2]", "[: finds no such item"},
      {"record.tags[-1]", "[: finds no such item"},
      {"record['nope']", "[: finds no such key"},
      {"'a' in record.none", "in: cannot take null"},
      {"{1: 1, 1u: 2}", "{: repeats a key"},
      {"{[]: 1}", "{: has a key of the wrong type"},
      {"[b'a']", ": gives bytes, which JSON cannot hold"},
  });
}

TEST(Program, RunsMacros) {
  expect_results({
      {"[1, 2, 3].filter(x, x > 1).map(x, x * 2)", "[4,6]"},
      {"[1, 2, 3].map(x, x != 2, -x)", "[-1,-3]"},
      {"[[1, 2].exists(x, x == 2), [1, 2].all(x, x > 1), [].all(x, false), [].exists(x, true)]",
       "[true,false,true,false]"},
      {"[[1, 2].exists_one(x, x > 1), [1, 2].exists_one(x, x > 0)]", "[true,false]"},
      {"[[0, 1].exists(x, 1 / x == 1), [0, 1].all(x, 1 / x == 0)]", "[true,false]"},
      {"record.extra.map(key, key)", R"(["n","m"])"},
      {"[1, 2].map(x, [10].map(y, [x + 1].map(x, x + y)[0] + x))", "[[13],[15]]"},
      {"[{'word': 1}].map(record, [record.word, .record.word])", R"([[1,"Hello"]])"},
      {"[0, 1].all(x, 1 / x == 1)", "/: divides by zero"},
      {"[1, 0].map(x, 1 / x)", "/: divides by zero"},
      {"[1].filter(x, x)", "filter: needs true or false"},
      {"record.none.map(x, x)", "map: cannot take null"},
  });
}

TEST(Program, AsksOnceAndOnlyForWhatItNeeds) {
  const Variables variables;
  EXPECT_EQ(evaluated("record.tags.all(x, record.seven > 1 || record.word == x)", variables), "true");
  EXPECT_THAT(variables.asked, ElementsAre("record.tags", "record.seven"));
}

TEST(Program, SaysWhereItFailed) {
  const Result result = Program(parse("1 +\n 2 / 0")).evaluate(Variables(), {});
  EXPECT_TRUE(result.value.is_null());
  EXPECT_EQ(result.failure.value().message(), "'/' divides by zero (line 2, column 4)");
  EXPECT_THROW(Program(parse("false && nope()")), SourceError);
}

TEST(Program, BoundsWorkAndMemory) {
  Variables variables;
  variables.values.set("many", json::Array(2000, 1));
  variables.values.set("long", repeat("a", 200'000) + "!b");
  const std::string shared = "[1]" + repeat(".map(x, [x, x])", 40);
  const std::pair<std::string, std::string_view> cases[] = {
      {"many.map(x, x * 2).size()", "2000"},
      {"long.matches('^a+!b$') && upper(long).contains('!B')", "true"},
      {"many.all(x, many.all(y, many.all(z, true))) || true", ": exceeds the limit on work"},
      {"many.all(x, long == long)", ": exceeds the limit on work"},
      {"many.all(x, !long.contains('c'))", ": exceeds the limit on work"},
      {"[" + shared + "].all(x, x == x)", ": exceeds the limit on work"},
      {shared, ": exceeds the limit on memory"},
      {"['ab']" + repeat(".map(x, x + x)", 40), ": exceeds the limit on memory"},
      {"[many]" + repeat(".map(x, x + x)", 40), ": exceeds the limit on memory"},
      {"many.map(x, long).join()", ": exceeds the limit on memory"},
      {"many.map(x, long)", ": exceeds the limit on memory"},
      {"long.substring(199960).matches('^(a+)+b')", "matches: exceeds the limits of a search"},
      {"long.matches('a*[bc]{2}')", "matches: exceeds the limits of a search"},
      {"1" + repeat(" + 1", 127), "128"},
  };
  for (const auto& [source, want] : cases) EXPECT_EQ(evaluated(source, variables), want) << source;
}

TEST(Program, GivesJsonOrAFailureForAnyInputAndReadsWhatCheckSays) {
  constexpr std::string_view kForms =
      "(@+@) (@-@) (@*@) (@/@) (@%@) (@<@) (@==@) (@&&@) (@||@) (@in@) (@?@:@) (-@) (!@) [@,@] {@:@} @[@] @.n "
      "[@].map(x,[x,@]) @.filter(x,@) @.all(x,@) @.exists_one(x,@) int(@) uint(@) double(@) string(@) bytes(@) "
      "round(@) min(@,@) coalesce(@,@) len(@) upper(@) lower(@) trim(@) matches(@,@) joinNonEmpty([@,@],@) "
      "@.substring(@) @.indexOf(@,@) @.split(@) @.join() date(@) addDays(@,@) addMonths(@,@) daysAgo(@) "
      "daysBetween(@,@) duration(@) @.getHours() @.getDayOfYear()";
  constexpr std::string_view kLeaves =
      "0 1 -1 9223372036854775807 -9223372036854775808 18446744073709551615u 0.5 1e308 null true '' 'Σß' '1h' b'\\xff' "
      "now() duration('-80000000h') record.seven record.huge record.wide record.day record.tags record.extra";
  Variables variables;
  Scope scope{.variables = {"record"}};
  for (const json::Member& member : variables.values["record"].object()) scope.fields.push_back(member.key);

  Sources sources(2);
  int values = 0;
  int failures = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string source = sources.grow(kForms, kLeaves, 1 + round % 3);
    if (round % 4 == 0) source = sources.mutate(source);
    try {
      const Tree tree = parse(source);
      const Reads reads = check(tree, scope);
      variables.asked.clear();
      const Result result = Program(tree).evaluate(variables, late_evening());
      ASSERT_EQ(json::try_parse(json::to_string(result.value)), std::make_optional(result.value)) << source;
      for (const std::string& name : variables.asked) {
        const bool foretold = name == "record" ? reads.record.size() == scope.fields.size()
                                               : base::contains(reads.record, name.substr(name.find('.') + 1));
        ASSERT_TRUE(foretold) << name << " in " << source;
      }
      ++(result.failure ? failures : values);
    } catch (const SourceError& error) {
      ASSERT_FALSE(error.cause().empty()) << source;
    }
  }
  EXPECT_GT(values, 2000);
  EXPECT_GT(failures, 2000);
}

}  // namespace
}  // namespace lockstep::expr
