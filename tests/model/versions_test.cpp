#include "model/artifact/versions.h"

#include <gtest/gtest.h>

namespace lockstep::model {
namespace {

TEST(CompareVersions, FollowsSemanticVersioning) {
  constexpr std::string_view kRising[] = {"0.9.0",         "1.0.0-2", "1.0.0-10", "1.0.0-alpha",
                                          "1.0.0-alpha.1", "1.0.0",   "1.2.0",    "1.10.0"};
  for (std::size_t i = 1; i < std::size(kRising); ++i) {
    EXPECT_TRUE(std::is_lt(compare_versions(kRising[i - 1], kRising[i]))) << kRising[i];
    EXPECT_TRUE(std::is_gt(compare_versions(kRising[i], kRising[i - 1]))) << kRising[i];
  }
  EXPECT_TRUE(std::is_eq(compare_versions("1.0.0+a", "1.0.0+b")));
}

TEST(AdmitsMajor, ReadsNpmRanges) {
  for (const char* range : {"", "*", "17", "^17", "~17.2.0", "17.x", "v17", ">=16 <18", ">= 17.9", ">16", ">17.0.0",
                            "<17.1", "<=17", "^16 || ^17", "15 - 17.2"}) {
    EXPECT_EQ(admits_major(range, 17), true) << range;
  }
  for (const char* range : {"^18", "16.x", ">17", "<17", "<17.0.0", ">=15 <17", "^16 || ^18", "18 - 19"}) {
    EXPECT_EQ(admits_major(range, 17), false) << range;
  }
  for (const char* range : {"latest", ">=", "=>17"}) EXPECT_EQ(admits_major(range, 17), std::nullopt) << range;
}

}  // namespace
}  // namespace lockstep::model
