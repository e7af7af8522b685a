#include "expr/parse.h"

#include <set>

#include <gmock/gmock.h>

#include "expr/sources.h"

namespace lockstep::expr {
namespace {

using namespace std::string_view_literals;
using testing::HasSubstr;
using Case = std::pair<std::string_view, std::string_view>;

struct ShowLiteral {
  std::string operator()(std::nullptr_t) const { return "null"; }
  std::string operator()(bool truth) const { return truth ? "true" : "false"; }
  std::string operator()(std::int64_t number) const { return std::to_string(number); }
  std::string operator()(std::uint64_t number) const { return std::to_string(number) + "u"; }
  std::string operator()(double number) const { return testing::PrintToString(number) + "d"; }
  std::string operator()(const std::string& text) const { return "<" + text + ">"; }
  std::string operator()(const BytesLiteral& literal) const { return "b<" + literal.bytes + ">"; }
};

std::string show(const TreeNode& node) {
  if (node.kind == Kind::literal) return std::visit(ShowLiteral(), node.literal);
  if (node.kind == Kind::variable) return node.name;
  if (node.kind == Kind::local) return "$" + node.name;
  const bool dotted = node.kind == Kind::select || node.kind == Kind::method;
  std::string text = (node.kind == Kind::has ? "(has ." : dotted ? "(." : "(") + node.name;
  for (const TreeNode& child : node.children) text += " " + show(child);
  return text + ")";
}

std::string outcome(std::string_view source, Syntax syntax = Syntax::standard) {
  try {
    return show(parse(source, syntax).root());
  } catch (const SourceError& error) {
    return error.what();
  }
}

TEST(Parse, ReadsLiterals) {
  constexpr Case kCases[] = {
      {"[null, true, false]", "([ null true false)"},
      {"[0, 007, 0x1F, -0XfF, 7u, 0xAU]", "([ 0 7 31 -255 7u 10u)"},
      {"[9223372036854775807, -9223372036854775808]", "([ 9223372036854775807 -9223372036854775808)"},
      {"18446744073709551615u", "18446744073709551615u"},
      {"[1.5, .5, 1e3, 2.5E-1, -1e+2]", "([ 1.5d 0.5d 1000d 0.25d -100d)"},
      {R"(['', "", 'a"b', "a'b", 'é // c'])", R"(([ <> <> <a"b> <a'b> <é // c>))"},
      {"'''a'\n''b'''", "<a'\n''b>"},
      {R"("""a"\tb""")", "<a\"\tb>"},
      {R"('\a\b\f\n\r\t\v\\\?\"\'\`')", "<\a\b\f\n\r\t\v\\?\"'`>"},
      {R"('\x41\X42\103\xe9\351\u20ac\U0001F600\000')", "<ABCéé€😀\0>"sv},
      {R"([r'\d\', R"""\n"""])", R"(([ <\d\> <\n>))"},
      {R"([b'\xff\377é', bR'\x'])", "([ b<\xff\xffé> b<\\x>)"},
  };
  for (const auto& [source, want] : kCases) EXPECT_EQ(outcome(source), want) << source;
}

TEST(Parse, GroupsAsCelDoes) {
  constexpr Case kCases[] = {
      {"a + b * c - d % e / f", "(- (+ a (* b c)) (/ (% d e) f))"},
      {"(a + b) * c", "(* (+ a b) c)"},
      {"a || b && c || d", "(|| a (&& b c) d)"},
      {"a < b == c in d && e >= f + 1", "(&& (in (== (< a b) c) d) (>= e (+ f 1)))"},
      {"!a.b != -c[0]", "(!= (! (.b a)) (- ([ c 0)))"},
      {"a -1 - --2", "(- (- a 1) (- -2))"},
      {"a ? b : c ? d : e || f", "(? a b (? c d (|| e f)))"},
      {"f() + g(a, b).h(c).in", "(+ (f) (.in (.h (g a b) c)))"},
      {"[[], [a,], {}, {a: 1, 'b': 2,}]", "([ ([) ([ a) ({) ({ a 1 <b> 2))"},
      {"// one\n a // two\n// three\n + b //", "(+ a b)"},
      {"has(a.b.c)", "(has .c (.b a))"},
      {"x.all(x, x.exists(y, x > y + .x)) && x", "(&& (all x $x (exists $x $y (> $x (+ $y x)))) x)"},
      {"a.map(x, x > 1, x).filter(y, x)", "(filter (map a $x (> $x 1) $x) $y x)"},
  };
  for (const auto& [source, want] : kCases) EXPECT_EQ(outcome(source), want) << source;
}

TEST(Parse, SaysWhatIsWrongAndWhere) {
  constexpr Case kCases[] = {
      {"", "Expected a value but found the end (line 1, column 1)"},
      {"a &&\n  'é' b", "Expected an operator but found 'b' (line 2, column 7)"},
      {"a = 1", "Expected an operator but found '=' (line 1, column 3)"},
      {"a IN b", "Expected an operator but found 'IN' (line 1, column 3)"},
      {"a 'b'", "Expected an operator but found a string (line 1, column 3)"},
      {"(a", "Expected ')' but found the end (line 1, column 3)"},
      {"f(a,)", "Expected a value but found ')' (line 1, column 5)"},
      {"a ? b", "Expected ':' but found the end (line 1, column 6)"},
      {"a.", "Expected a name but found the end (line 1, column 3)"},
      {"a.all(1, b)", "Expected a name for each item but found '1' (line 1, column 7)"},
      {"a.all(x, b, c)", "Expected ')' but found ',' (line 1, column 11)"},
      {"has(a)", "'has' needs a field, as in has(record.name) (line 1, column 1)"},
      {"a + 'b\n'", "The string is not closed (line 1, column 5)"},
      {"'\xff'", "The text is not UTF-8 (line 1, column 2)"},
      {"a\0"sv, "Expected an operator but found '\\x00' (line 1, column 2)"},
  };
  for (const auto& [source, want] : kCases) EXPECT_EQ(outcome(source), want) << source;
  for (const auto* source : {"9223372036854775808", "-9223372036854775809", "18446744073709551616u", "1e999"}) {
    EXPECT_EQ(outcome(source), "The number is out of range (line 1, column 1)") << source;
  }
  for (const auto* source :
       {R"('\d')", R"('\x4')", R"('\400')", R"('\ud800')", R"('\U00110000')", R"(b'\u0041')", "'\\"}) {
    EXPECT_THAT(outcome(source), HasSubstr("The escape is not valid")) << source;
  }
}

TEST(Parse, ReadsTwoSqlSpellingsInPolicies) {
  EXPECT_EQ(outcome("a = 'x = IN' && b IN (c) && d <= 1", Syntax::policy), "(&& (== a <x = IN>) (in b c) (<= d 1))");
  for (const auto* source : {"a = 1 AND b = 2", "a OR b", "a NOT IN (b)", "a IS NULL", "a IN (1, 2)", "a <> 1"}) {
    EXPECT_THROW(parse(source, Syntax::policy), SourceError) << source;
  }
}

TEST(Parse, AcceptsUpToEachLimitAndNoMore) {
  struct Limit {
    std::string (*source)(std::size_t);
    std::size_t most;
    std::string_view message;
  };
  const Limit limits[] = {
      {[](std::size_t n) { return "a" + repeat(" ", n - 1); }, kMaxSourceBytes, "16384 bytes"},
      {[](std::size_t n) { return "a" + repeat(".b", n - 1); }, kMaxNodes, "256 nodes"},
      {[](std::size_t n) { return repeat("(", n - 1) + "a" + repeat(")", n - 1); }, kMaxDepth, "32 levels"},
      {[](std::size_t n) { return repeat("!", n - 1) + "a"; }, kMaxDepth, "32 levels"},
      {[](std::size_t n) { return repeat("a ? b : ", n - 1) + "c"; }, kMaxDepth, "32 levels"},
      {[](std::size_t n) { return "[" + repeat("1,", n) + "]"; }, kMaxEntries, "64 entries"},
      {[](std::size_t n) { return "{" + repeat("1:1,", n) + "}"; }, kMaxEntries, "64 entries"},
      {[](std::size_t n) { return "a.f(" + repeat("1,", n - 1) + "1)"; }, kMaxArguments, "16 arguments"},
  };
  for (const Limit& limit : limits) {
    EXPECT_NO_THROW(parse(limit.source(limit.most))) << limit.message;
    EXPECT_THAT(outcome(limit.source(limit.most + 1)), HasSubstr(std::string(limit.message)));
  }
}

void collect_ids(const TreeNode& node, std::multiset<std::size_t>& ids) {
  ids.insert(node.id);
  for (const TreeNode& child : node.children) collect_ids(child, ids);
}

TEST(Parse, GivesATreeOrAPlaceForAnyInput) {
  Sources sources(1);
  int trees = 0;
  int refusals = 0;
  for (int round = 0; round < 10'000; ++round) {
    const std::string source = sources.mutate(sources.grow("@+@ @&&@ (@) [@,@] {@:@} (@?@:@) f(@) @.all(x,@) -@ @[@]",
                                                           R"(a x 1 0x1F 2.5e3 'é\n' r"\" b'\x00' has(a.b))", 3));
    try {
      const Tree tree = parse(source);
      std::multiset<std::size_t> ids;
      collect_ids(tree.root(), ids);
      ASSERT_EQ(ids.size(), tree.size()) << source;
      for (std::size_t id = 0; id < tree.size(); ++id) ASSERT_EQ(ids.count(id), 1U) << source;
      ++trees;
    } catch (const SourceError& error) {
      ASSERT_LE(error.position().line, 1 + std::ranges::count(source, '\n')) << source;
      ASSERT_LE(error.position().column, 1 + std::ssize(source)) << source;
      ++refusals;
    }
  }
  EXPECT_GT(trees, 300);
  EXPECT_GT(refusals, 300);
}

}  // namespace
}  // namespace lockstep::expr
