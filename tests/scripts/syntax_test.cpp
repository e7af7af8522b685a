#include "scripts/compile.h"
#include "scripts/support.h"

namespace lockstep::scripts {
namespace {

std::string repeated(std::string_view text, std::size_t times) {
  std::string all;
  for (std::size_t i = 0; i < times; ++i) all += text;
  return all;
}

TEST(CheckSyntax, AcceptsABodyWithoutRunningIt) {
  for (const char* source : {"", "for (;;) {}", "return await ctx.x; // note", "const input = /a+/u, n = 1n;",
                             "'use strict'; class A { #b = `}${1}`; }", "missing();"}) {
    EXPECT_FALSE(check_syntax(source)) << source;
  }
}

TEST(CheckSyntax, GivesTheLine) {
  constexpr std::pair<std::string_view, int> kCases[] = {
      {"let = = 1;", 1}, {"a();\nb(;\nc();", 2}, {"\n\n/(/;", 3}, {"if (a) {\nb();", 2}, {"import x from 'y';", 1},
  };
  for (const auto& [source, line] : kCases) {
    const auto error = check_syntax(source);
    ASSERT_TRUE(error) << source;
    EXPECT_EQ(error->line, line) << source;
    EXPECT_NE(error->message, "") << source;
  }
}

TEST(CheckSyntax, RefusesASourceThatLeavesItsFunction) {
  for (const char* source : {"}", "}); a(); (function () {", "} a(); {", "} function b() {", "}, b() {",
                             "}, b: function () {", "}}); a(); ({ b() {", "} + function () {", "} /*", "} //"}) {
    EXPECT_TRUE(check_syntax(source)) << source;
  }
}

TEST(CheckSyntax, RefusesDeepNestingOnAFiber) {
  net::Loop().run([] {
    for (const char* opening : {"(", "[", "{", "({a:", "`${", "!", "a=>", "a?a:", "a=", "if(a)", "new ", "2**",
                                "function f(){", "class A extends ", "async()=>"}) {
      EXPECT_TRUE(check_syntax(repeated(opening, 4000) + "a")) << opening;
    }
    EXPECT_TRUE(check_syntax("let " + repeated("[", 15000) + "a" + repeated("]", 15000) + " = b;"));
    EXPECT_TRUE(check_syntax("/" + repeated("(?:", 15000) + repeated(")", 15000) + "/"));
  });
}

TEST(CheckSyntax, BoundsTheSource) {
  EXPECT_FALSE(check_syntax(std::string(kMostSourceBytes, ' ')));
  EXPECT_TRUE(check_syntax(std::string(kMostSourceBytes + 1, ' ')));
}

}  // namespace
}  // namespace lockstep::scripts
