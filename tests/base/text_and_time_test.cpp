#include <gtest/gtest.h>

#include "base/text.h"
#include "base/time.h"

namespace lockstep::base {
namespace {

using namespace std::string_view_literals;

TEST(IsStorable, TakesWellFormedUtf8WithoutNul) {
  for (const std::string_view text : {""sv, "Zoë 😀"sv, "\xF4\x8F\xBF\xBF"sv}) EXPECT_TRUE(is_storable(text)) << text;
  for (const std::string_view text :
       {"a\0b"sv, "\xC0\x80"sv, "\xE0\x9F\xBF"sv, "\xED\xA0\x80"sv, "\xF4\x90\x80\x80"sv, "\xE2\x82"sv, "\x80"sv}) {
    EXPECT_FALSE(is_storable(text)) << printable(text);
  }
}

TEST(Printable, KeepsALogEntryOnOneLine) { EXPECT_EQ(printable("a\r\nb é"), "a\\x0d\\x0ab é"); }

TEST(ParseInstant, ReadsIso8601IntoUtc) {
  constexpr std::pair<std::string_view, std::string_view> kCases[] = {
      {"2024-03-01", "2024-03-01T00:00:00.000Z"},
      {"2024-03-01T23:30", "2024-03-01T23:30:00.000Z"},
      {"2024-03-01 23:30:00.1", "2024-03-01T23:30:00.100Z"},
      {"2024-03-01T23:30:00.123999+02:00", "2024-03-01T21:30:00.123Z"},
      {"2024-02-29T23:30:00-0530", "2024-03-01T05:00:00.000Z"},
      {"0001-01-01T00:00:00Z", "0001-01-01T00:00:00.000Z"},
      {"1969-12-31T23:59:59.999Z", "1969-12-31T23:59:59.999Z"},
  };
  for (const auto& [text, want] : kCases) EXPECT_EQ(format_instant(parse_instant(text).value()), want) << text;
}

TEST(ParseInstant, RefusesWhatIsNotOnTheCalendar) {
  for (const char* text :
       {"2023-02-29", "2024-13-01", "0000-01-01", "2024-3-1", "03/04/2026", "2024-03-01T24:00", "2024-03-01T10",
        "2024-03-01T10:00:00.", "2024-03-01T10:00+2", "2024-03-01x", "9999-12-31T23:00-05:00"}) {
    EXPECT_FALSE(parse_instant(text)) << text;
  }
}

TEST(ParseDate, KeepsTheDayAsWritten) {
  EXPECT_EQ(format_date(parse_date("2024-03-01T23:30:00-05:00").value()), "2024-03-01");
}

TEST(AddMonths, StopsAtTheEndOfAShorterMonth) {
  const Instant start = parse_instant("2024-03-31T09:30").value();
  EXPECT_EQ(format_instant(add_months(start, std::chrono::months(-1))), "2024-02-29T09:30:00.000Z");
  EXPECT_EQ(format_instant(add_months(start, std::chrono::months(10))), "2025-01-31T09:30:00.000Z");
}

TEST(ParseTime, HasOneFormOnTheWayOut) {
  EXPECT_EQ(format_time(parse_time("09:30").value()), "09:30:00");
  EXPECT_EQ(format_time(parse_time("23:59:59.25").value()), "23:59:59.250");
  EXPECT_FALSE(parse_time("9:30"));
}

}  // namespace
}  // namespace lockstep::base
