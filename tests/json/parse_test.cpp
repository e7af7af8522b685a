#include "json/parse.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "json/write.h"

namespace lockstep::json {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Parse, KeepsKeyOrderAndTheTextOfNumbers) {
  constexpr std::string_view kText =
      R"({"b":[0.1,1E-7,-0.0,9007199254740993,123456789123456.12345,1e400],"a":{"":null,"t":true}})";
  EXPECT_EQ(to_string(parse(kText)), kText);
  EXPECT_EQ(to_string(parse("\xEF\xBB\xBF 12 ")), "12");
}

TEST(Parse, LetsTheLaterOfTwoEqualKeysWinAtAnySize) {
  for (const int size : {2, 32, 33, 100}) {
    std::string text = "{";
    for (int i = 0; i < size; ++i) text += "\"k" + std::to_string(i) + "\":0,";
    const Value value = parse(text + R"("k1":1,"last":2,"last":3})");
    EXPECT_EQ(value.object().size(), size + 1U);
    EXPECT_EQ(value["k1"].integer(), 1);
    EXPECT_EQ(value["last"].integer(), 3);
  }
}

TEST(Parse, SaysWhereTheFaultIs) {
  constexpr std::pair<std::string_view, std::string_view> kCases[] = {
      {"{\n  \"a\": tru}", "line 2"},       {R"({"a":{"b":[1,"\ud800"]}})", "in 'a.b.1'"},
      {"{\"name\":\"\xFF\"}", "in 'name'"}, {"{} {}", "Malformed JSON"},
      {"[1,]", "Malformed JSON"},           {"", "Malformed JSON"},
      {"[[[[1]]]]", "limit of 3 levels"},
  };
  for (const auto& fault : kCases) {
    EXPECT_THAT([&] { parse(fault.first, 3); }, ThrowsMessage<Error>(HasSubstr(fault.second))) << fault.first;
  }
}

TEST(Write, GivesValidJsonForAnyBytes) {
  EXPECT_EQ(to_string("a\"\\\n\x01\xFF é"), "\"a\\\"\\\\\\n\\u0001\xEF\xBF\xBD é\"");
}

TEST(Write, TreatsAByteAlikeWhereverItStandsInLongText) {
  for (int byte = 0; byte < 256; ++byte) {
    const std::string alone(1, static_cast<char>(byte));
    const std::string quoted = to_string(alone);
    for (std::size_t place = 0; place <= 16; ++place) {
      const std::string before(place, 'a');
      const std::string after(16 - place, '~');
      EXPECT_EQ(to_string(std::string(before).append(alone).append(after)),
                std::string(quoted).insert(quoted.size() - 1, after).insert(1, before));
    }
  }
}

}  // namespace
}  // namespace lockstep::json
