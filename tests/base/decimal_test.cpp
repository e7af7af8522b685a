#include "base/decimal.h"

#include <bit>
#include <cmath>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace lockstep::base {
namespace {

TEST(Decimal, PrintsAsEcmaScriptDoesAndKeepsEveryDigit) {
  constexpr std::pair<std::string_view, std::string_view> kCases[] = {
      {"0", "0"},
      {"-0.0", "0"},
      {"+007", "7"},
      {"1.50", "1.5"},
      {".5", "0.5"},
      {"5.", "5"},
      {"1e3", "1000"},
      {"1e20", "100000000000000000000"},
      {"1e21", "1e+21"},
      {"0.000001", "0.000001"},
      {"1E-7", "1e-7"},
      {"-12.5e-9", "-1.25e-8"},
      {"9007199254740993", "9007199254740993"},
      {"123456789123456.12345", "123456789123456.12345"},
  };
  for (const auto& [text, want] : kCases) EXPECT_EQ(Decimal::parse(text).value().to_string(), want) << text;
}

TEST(Decimal, RefusesWhatIsNotANumber) {
  for (const char* text : {"", "-", ".", "e5", "1e", "1e+", "1 ", "1,5", "0x10", "NaN", "inf", "1e99999999999"}) {
    EXPECT_FALSE(Decimal::parse(text)) << text;
  }
}

TEST(Decimal, KnowsItsRange) {
  EXPECT_EQ(Decimal::parse("9223372036854775807")->to_integer(), INT64_MAX);
  EXPECT_FALSE(Decimal::parse("9223372036854775808")->to_integer());
  EXPECT_FALSE(Decimal::parse("1.5")->to_integer());
  EXPECT_FALSE(Decimal::parse("1e400")->to_double());
  EXPECT_EQ(Decimal::parse("1.2500")->decimals(), 2);
}

RC_GTEST_PROP(Decimal, CarriesAnyDoubleAndOrdersAsDoublesDo, ()) {
  const auto bits = rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>());
  const auto a = std::bit_cast<double>(*bits);
  const auto b = *rc::gen::arbitrary<bool>() ? std::bit_cast<double>(*bits) : std::nextafter(a, 0.0);
  RC_PRE(std::isfinite(a) && std::isfinite(b));
  const Decimal x = Decimal::parse(Decimal::from_double(a)->to_string()).value();
  RC_ASSERT(x.to_double().value() == a);
  RC_ASSERT((x < Decimal::from_double(b).value()) == (a < b));
}

}  // namespace
}  // namespace lockstep::base
