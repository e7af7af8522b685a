#include "url/url.h"

#include <utility>
#include <vector>

#include <fmt/core.h>
#include <gtest/gtest.h>

namespace lockstep::url {
namespace {

std::string parts_of(std::string_view text) {
  const std::optional<Url> url = parse(text);
  if (!url) return "refused";
  return fmt::format("{} | {} | {} | {} | {} | {}", url->scheme, url->user_info.value_or("-"), url->host,
                     url->port.value_or("-"), url->path, url->query.value_or("-"));
}

TEST(Parse, TakesAnAddressApart) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"postgres://app@db:5432/erp?sslmode=disable", "postgres | app | db | 5432 | /erp | sslmode=disable"},
      {"https://example.com", "https | - | example.com | - |  | -"},
      {"http://127.0.0.1:3000/a%20b", "http | - | 127.0.0.1 | 3000 | /a%20b | -"},
      {"http://[::1]:80", "http | - | ::1 | 80 |  | -"},
      {"http://10.0.0.1.example.com", "http | - | 10.0.0.1.example.com | - |  | -"},
      {"postgres://me@shop@db/a b#é", "postgres | me@shop | db | - | /a%20b%23%C3%A9 | -"},
      {"postgres://a%2Bb+%@db/100%", "postgres | a+b+% | db | - | /100%25 | -"},
      {"postgres://%2Ftmp/x", "postgres | - | %2Ftmp | - | /x | -"},
      {"postgres:///x", "postgres | - |  | - | /x | -"},
      {"http://host:", "http | - | host |  |  | -"},
      {"http://host:70000", "http | - | host | 70000 |  | -"},
      {"http://host:port", "refused"},
      {"postgres://a:1,b:2/x", "refused"},
      {"http://[::1", "refused"},
      {"http://[::1]x/", "refused"},
      {"://host", "refused"},
      {"a:b://host", "refused"},
      {"example.com", "refused"},
  };
  for (const auto& [text, parts] : cases) EXPECT_EQ(parts_of(text), parts) << text;
}

TEST(Parse, GivesTheOriginAsItWasWritten) {
  for (const std::string origin : {"HTTPS://App.example.com:443", "http://[::1]:80", "http://10.0.0.1"})
    EXPECT_EQ(parse(origin + "/path").value_or(Url()).origin(), origin);
}

TEST(PortNumber, IsFrom1To65535) {
  for (const char* port : {"", "0", "65536", "99999999999999999999"})
    EXPECT_FALSE(Url{.port = port}.port_number()) << port;
  EXPECT_EQ(Url{.port = "65535"}.port_number(), 65'535);
}

TEST(PercentEncode, IsReadBackForEveryByte) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  EXPECT_EQ(percent_decode(percent_encode(bytes)), bytes);
  EXPECT_EQ(percent_decode(bytes), bytes);
  EXPECT_EQ(percent_encode("a-._~ /é"), "a-._~%20%2F%C3%A9");
  EXPECT_EQ(percent_decode("a+b%2b"), "a+b+");
}

TEST(ParseForm, KeepsOrderRepeatsAndWhatIsNotEscaped) {
  const std::vector<std::pair<std::string, std::string>> want{
      {"a", "x y+é"}, {"a", "100%"}, {"flag", ""}, {"f", R"({"n":"="})"}};
  EXPECT_EQ(parse_form("a=x+y%2B%C3%A9&a=100%&&flag&f={\"n\":\"=\"}"), want);
}

}  // namespace

}  // namespace lockstep::url
