#include "expr/check.h"

#include <gtest/gtest.h>

#include "base/text.h"
#include "expr/parse.h"

namespace lockstep::expr {
namespace {

using Case = std::pair<std::string_view, std::string_view>;

std::string outcome(std::string_view source) {
  try {
    const Reads reads = check(parse(source), {{"record", "previous", "current_user"}, {"a", "b", "c"}});
    return base::join(reads.variables, " ") + "|" + base::join(reads.record, " ") + "|" +
           base::join(reads.previous, " ");
  } catch (const SourceError& error) {
    return error.what();
  }
}

TEST(Check, TellsWhatAnExpressionReads) {
  constexpr Case kCases[] = {
      {"today()", "||"},
      {"record.b + record.a + record.b", "record|b a|"},
      {"has(previous.c) && record['a'].x > current_user.anything", "previous record current_user|a|c"},
      {"size(record) > previous.a", "record previous|a b c|a"},
      {"previous[record.c]", "previous record|c|a b c"},
      {"record.a.map(record, record.other + previous.b)", "record previous|a|b"},
      {"record.a.matches(record.b)", "record|a b|"},
  };
  for (const auto& [source, want] : kCases) EXPECT_EQ(outcome(source), want) << source;
}

TEST(Check, ReportsTheFirstFault) {
  constexpr Case kCases[] = {
      {"os.user.id", "Unknown variable 'os' (line 1, column 1)"},
      {"1 + a", "Unknown variable 'a'; the field is record.a (line 1, column 5)"},
      {"[1].all(x, x > 0) && x", "Unknown variable 'x' (line 1, column 22)"},
      {"true ||\n  previous.d", "Unknown field 'd' (line 2, column 12)"},
      {"has(record.d)", "Unknown field 'd' (line 1, column 12)"},
      {"record['d']", "Unknown field 'd' (line 1, column 7)"},
      {"nope(record.d)", "Unknown function 'nope' (line 1, column 1)"},
      {"record.d.nope()", "Unknown field 'd' (line 1, column 8)"},
      {"record.a.upper()", "Unknown method 'upper' (line 1, column 10)"},
      {"today(1)", "'today' takes 0 arguments, not 1 (line 1, column 1)"},
      {"matches('a')", "'matches' takes 2 arguments, not 1 (line 1, column 1)"},
      {"'a'.contains()", "'contains' takes 1 argument, not 0 (line 1, column 5)"},
      {"'a'.substring(1, 2, 3)", "'substring' takes 1 or 2 arguments, not 3 (line 1, column 5)"},
      {"'a'.matches('(')", "The regular expression is not valid: missing closing parenthesis (line 1, column 13)"},
      {"matches(x, '(')", "Unknown variable 'x' (line 1, column 9)"},
  };
  for (const auto& [source, want] : kCases) EXPECT_EQ(outcome(source), want) << source;
}

}  // namespace
}  // namespace lockstep::expr
