#include "base/crypto.h"

#include <utility>
#include <vector>

#include <gtest/gtest.h>

namespace lockstep::base {
namespace {

using Cases = std::vector<std::pair<const char*, std::optional<std::string>>>;

TEST(Hex, IsWrittenInLowerCaseAndReadInEither) {
  EXPECT_EQ(hex(std::string("\0\xAB", 2)), "00ab");
  EXPECT_EQ(hex(""), "");
  const Cases cases{
      {"", ""},           {"4a4B", "JK"}, {"4a4", std::nullopt}, {"4g", std::nullopt}, {"4a 4b", std::nullopt},
      {"é", std::nullopt}};
  for (const auto& [text, bytes] : cases) EXPECT_EQ(from_hex(text), bytes) << text;
}

TEST(Base64, IsWrittenPaddedAndReadWithAnyPaddingOrWhiteSpace) {
  EXPECT_EQ(base64("a"), "YQ==");
  EXPECT_EQ(base64(""), "");
  const Cases cases{{"", ""},
                    {"YQ==", "a"},
                    {"YQ", "a"},
                    {"YR==", "a"},
                    {" YW\r\nJj ", "abc"},
                    {"Y", std::nullopt},
                    {"YQ==YQ==", std::nullopt},
                    {"YW-_", std::nullopt},
                    {"YWé", std::nullopt}};
  for (const auto& [text, bytes] : cases) EXPECT_EQ(from_base64(text), bytes) << text;
}

}  // namespace

}  // namespace lockstep::base
