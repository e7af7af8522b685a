#include "base/decimal_sum.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "base/text.h"

namespace lockstep::base {
namespace {

DecimalSum sum_of(std::string_view numbers) {
  DecimalSum sum;
  for (const std::string_view number : split(numbers, ' ')) sum.add(Decimal::parse(number).value());
  return sum;
}

TEST(DecimalSum, IsExact) {
  constexpr std::pair<std::string_view, std::string_view> kCases[] = {
      {"0.1 0.2", "0.3"},
      {"1 -1", "0"},
      {"0.01 -1", "-0.99"},
      {"999 1", "1000"},
      {"0", "0"},
      {"9007199254740993 0.5", "9007199254740993.5"},
      {"1e300 1e-300 -1e300", "1e-300"},
  };
  for (const auto& [numbers, total] : kCases) EXPECT_EQ(sum_of(numbers).total().to_string(), total) << numbers;
}

TEST(DecimalSum, DividesBeforeItRounds) {
  EXPECT_EQ(sum_of("0.1 0.2 0.3").mean().to_string(), "0.2");
  EXPECT_EQ(sum_of("-1 0 0").mean().to_double(), -1.0 / 3);
}

RC_GTEST_PROP(DecimalSum, AgreesWithWholeCents, (const std::vector<std::int32_t>& cents)) {
  DecimalSum sum;
  std::int64_t total = 0;
  for (const std::int32_t amount : cents) {
    sum.add(Decimal::parse(std::to_string(amount) + "e-2").value());
    total += amount;
  }
  RC_ASSERT(sum.total().to_string() == Decimal::parse(std::to_string(total) + "e-2").value().to_string());
}

}  // namespace
}  // namespace lockstep::base
