#include <gmock/gmock.h>

#include "transfer/fixture.h"

namespace lockstep::transfer {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

struct Case {
  std::string_view file, query, want;
};

TEST(RecordSource, ConvertsACellToItsField) {
  struct Spelling {
    std::string_view field, cell, want;
  };
  constexpr Spelling kCases[] = {
      {"price", "$1,234.50", "1234.5"},
      {"price", "(12)", "-12"},
      {"price", "-$5", "-5"},
      {"price", "12.5-", "-12.5"},
      {"price", "−1 234,5 €", "-1234.5"},
      {"price", "1.234,56", "1234.56"},
      {"price", "1,5", "1.5"},
      {"price", "0,123", "0.123"},
      {"price", "1,234", "1234"},
      {"price", "1.234", "1.234"},
      {"price", "12,34,567", "1234567"},
      {"price", "1'234.5", "1234.5"},
      {"price", "50%", "50"},
      {"price", "1.5E+3", "1500"},
      {"price", "123456789123456.12345", "123456789123456.12345"},
      {"price", "1,2,3", "invalid_number"},
      {"price", "1 2", "invalid_number"},
      {"price", "(-1)", "invalid_number"},
      {"price", "-", "invalid_number"},
      {"price", "12 kg", "invalid_number"},
      {"price", "12 PCS", "invalid_number"},
      {"price", "5¢", "invalid_number"},
      {"price", "USD 2,000.50", "2000.5"},
      {"price", "-2.000,50 EUR", "-2000.5"},
      {"price", "R$ 1.234,56", "1234.56"},
      {"price", "12,50\u00A0zł", "12.5"},
      {"price", "₹1,23,456.50", "123456.5"},
      {"price", "Rs.1,200.5", "1200.5"},
      {"price", "$.50", "0.5"},
      {"price", "(US$12) ", "-12"},
      {"price", "$12 USD", "12"},
      {"price", "1 200 kr.", "1200"},
      {"price", "CHF 12.–", "12"},
      {"price", "12,- €", "12"},
      {"price", "\u200F-5\u200F ₪", "-5"},
      {"share", "15%", "0.15"},
      {"share", "-7,5 %", "-0.075"},
      {"share", "0.15", "0.15"},
      {"share", "１５％", "0.15"},
      {"score", "15%", "15"},
      {"mobile", "\u202A+41\u00A044\u2011668\u202F18\u202C", R"("+41 44-668 18")"},
      {"active", "checked", "true"},
      {"active", "WAHR", "true"},
      {"active", "FALSCH", "false"},
      {"active", "VRAI", "true"},
      {"active", "FAŁSZ", "false"},
      {"active", "ЛОЖЬ", "false"},
      {"due", "Friday, November 3, 2023", R"("2023-11-03")"},
      {"due", "Fri 3rd of Nov 2023", R"("2023-11-03")"},
      {"due", "Monday, November 3, 2023", "invalid_date"},
      {"seen", "November 3, 2023 2:30 PM (GMT+1)", R"("2023-11-03T13:30:00.000Z")"},
      {"seen", "November 3rd, 2023 at 2:30\u202FPM (UTC)", R"("2023-11-03T14:30:00.000Z")"},
      {"seen", "Fri Nov 03 2023 14:30:00 GMT+0100 (Central European Time)", R"("2023-11-03T13:30:00.000Z")"},
      {"seen", "November 3, 2023 2:30 PM (EST)", "invalid_date"},
      {"seen", "November 3, 2023 2:30 PM ()", "invalid_date"},
      {"tags", R"(""Red, dark"",Blue)", R"(["Red, dark","Blue"])"},
      {"tags", R"(a; ""say """"b"""""" , 5"" disk,""c"" d)", R"(["a","say \"b\"","5\" disk","\"c\" d"])"},
      {"fits", R"(""Big, very"", Small)", R"(["xl","sm"])"},
      {"name", " a ", R"(" a ")"},
      {"active", "YES", "true"},
      {"active", "否", "false"},
      {"active", "maybe", "invalid_boolean"},
      {"due", "2024/3/4", R"("2024-03-04")"},
      {"due", "31.01.2024", R"("2024-01-31")"},
      {"due", "1/31/24", R"("2024-01-31")"},
      {"due", "4-Mar-99", R"("1999-03-04")"},
      {"due", "March 4, 2024", R"("2024-03-04")"},
      {"due", "2024年3月4日", R"("2024-03-04")"},
      {"due", "20240304", R"("2024-03-04")"},
      {"due", "2024-03-04T23:30:00-05:00", R"("2024-03-04")"},
      {"due", "2024-02-30", "invalid_date"},
      {"due", "7", "invalid_date"},
      {"due", "45355", "invalid_date"},
      {"due", "March 2024", "invalid_date"},
      {"seen", "2024-03-04T10:00:00.1239+0100", R"("2024-03-04T09:00:00.123Z")"},
      {"seen", "1/31/2024 12:05 AM", R"("2024-01-31T00:05:00.000Z")"},
      {"seen", "2024-03-04 10:00 EST", "invalid_date"},
      {"seen", "9999-12-31 23:00 -05:00", "invalid_date"},
      {"seen", "0001-01-01 00:00 +01:00", "invalid_date"},
      {"at", "9:30", R"("09:30:00")"},
      {"at", "9pm", R"("21:00:00")"},
      {"at", "24:00", "invalid_time"},
      {"at", "9", "invalid_time"},
      {"size", " large ", R"("lg")"},
      {"size", "huge", "invalid_option"},
      {"fits", "sm; Large、cc\naa", R"(["sm","lg","cc","aa"])"},
      {"fits", R"([""Big, very""])", R"(["xl"])"},
      {"fits", "Twin", "invalid_option"},
      {"tags", "[]", "[]"},
      {"tags", "[draft], b", R"(["[draft]","b"])"},
      {"tags", "[{}]", "invalid_type"},
      {"spot", R"({""lat"":1,""lng"":2})", R"({"lat":1,"lng":2})"},
      {"extra", "plain", "invalid_type"},
      {"id", "007", R"("007")"},
      {"firm", " Acme\u00A0", R"("Acme")"},
  };
  for (const auto& [field, cell, want] : kCases) {
    EXPECT_EQ(imported(fmt::format("{}\n\"{}\"", field, cell)), want.starts_with("invalid")
                                                                    ? fmt::format("{}:{}", want, field)
                                                                    : fmt::format(R"({{"{}":{}}})", field, want))
        << cell;
  }
}

TEST(RecordSource, ReadsUntidyFilesAsCleanOnes) {
  constexpr std::string_view kWant = R"({"name":"é, a","qty":10.5} {"name":"b"})";
  constexpr std::pair<std::string_view, std::string_view> kCases[] = {
      {"name,qty\n\"é, a\",10.5\nb", ""},
      {"name;qty\r\n\xE9, a;10,5\r\nb;\r\n", ""},
      {"\"name\";\"qty\"\n\"é, a\";\"10,5\"\n\"b\";\"\"", ""},
      {"\uFEFFItem name\tQUANTITE\u0301\ré, a\t10.5\r\rb", ""},
      {" ITEM_NAME |qty|\né, a|10.5|\n||\nb||", ""},
      {"Price\nOwner,Ann\n\n,name,qty,\n,\"é, a\",10.5,\n,b,,", ""},
      {"Stock, March\n\nname;qty;unused\né, a;10,5;\nb;; ", ""},
      {"sep=:\nname:qty\né, a:10.5\nb", ""},
      {"price~due\nname~qty\né, a~10.5\nb~n/a", "delimiter=~&headerRow=2&nullValues=n/a,-"},
      {R"({"Item name":"é, a","qty":"10,5"} {"name2":null,"Item name":"b"})", ""},
  };
  for (const auto& [file, query] : kCases) EXPECT_EQ(imported(file, query), kWant) << file;
}

TEST(RecordSource, SettlesSpellingsFromTheColumnAndThenTheFile) {
  constexpr Case kCases[] = {
      {"qty;name\n1.234\n2,5", "", R"({"qty":1234} {"qty":2.5})"},
      {"qty\n\"1,234\"\n\"2,5\"", "", R"({"qty":1.234} {"qty":2.5})"},
      {"qty;price\n1.234;2,5", "", R"({"qty":1234,"price":2.5})"},
      {"qty;price\n1.5;2,5", "", R"({"qty":1.5,"price":2.5})"},
      {"qty;name\n1.234\n1.5", "decimalSeparator=,", R"({"qty":1234} invalid_number:qty)"},
      {R"([{"qty":"1,234"},{"qty":1.234}])", "", R"({"qty":1234} {"qty":1.234})"},
      {"due\n03/04/2026\n13/04/2026", "", R"({"due":"2026-04-03"} {"due":"2026-04-13"})"},
      {"due,seen\n03/04/2026,4/13/2026", "", R"({"due":"2026-03-04","seen":"2026-04-13T00:00:00.000Z"})"},
      {"due\n04/04/2026", "", R"({"due":"2026-04-04"})"},
      {"due\n03/04/26\n2026-01-02", "dateOrder=ymd", R"({"due":"2003-04-26"} {"due":"2026-01-02"})"},
      {"seen\n2024-07-01 12:00", "timezone=Europe/Paris", R"({"seen":"2024-07-01T10:00:00.000Z"})"},
  };
  for (const auto& [file, query, want] : kCases) EXPECT_EQ(imported(file, query), want) << file;
}

TEST(RecordSource, RefusesAFileThatCouldBeMisread) {
  struct Refusal {
    const char *file, *cause, *more;
  };
  constexpr Refusal kCases[] = {
      {"qty;name\n7\n1.234", "'1.234' at line 3", "decimalSeparator"},
      {"qty,price\n\"1,234\",\"2,5\"", "'1,234' at line 2", "decimalSeparator"},
      {"qty;name\n1.5\n2,5", "'1.5' at line 2 and '2,5' at line 3", "decimalSeparator"},
      {"due\n\n03/04/2026", "'03/04/2026' at line 3", "dateOrder"},
      {R"([{"due":"04.03.2024"}])", "'04.03.2024' at record 1", "dateOrder"},
      {"due\n13/04/2026\n04/13/2026", "mixes two spellings", "dateOrder"},
      {"name,Phone", "'home' and 'work'", "mapping"},
      {"name,Item name", "'name' and the column 'Item name'", "field 'name'"},
      {"foo,bar\n1,2", "No column", "headerRow"},
      {"name\nAnn\nBob\nname,home\nCy,Bern", "line 1 and line 4", "headerRow"},
      {"name,qty\na,1\n\"b,2\nc,3", "line 3", "never closed"},
  };
  for (const auto& [file, cause, more] : kCases) {
    EXPECT_THAT(imported(file), AllOf(StartsWith("INVALID_REQUEST"), HasSubstr(cause), HasSubstr(more)));
  }
}

TEST(RecordSource, FailsRowsAloneAndDropsWhatAWriteWould) {
  constexpr std::string_view kSystem = "created_at,serial,rank,updated_at,pin\n2020-01-02,A-1,7,junk,••••••••";
  constexpr Case kCases[] = {
      {"name,qty\na,1,5\nb,2,", "", R"(INVALID_ROW: {"name":"b","qty":2})"},
      {"name,foo\na,x\nb,", "", R"(INVALID_FIELD:foo {"name":"b"})"},
      {"name,foo,bar\nprice,due,qty", "", "INVALID_FIELD:foo"},
      {"name,qty\na,1\nb,2\nTotal,3", "", R"({"name":"a","qty":1} {"name":"b","qty":2} INVALID_ROW:)"},
      {"name,qty\na,1\nb,2\nTotal,4", "", R"({"name":"a","qty":1} {"name":"b","qty":2} {"name":"Total","qty":4})"},
      {"name,qty\n a , 1 ", "trimWhitespace=false", R"({"name":" a ","qty":1})"},
      {kSystem, "", "{}"},
      {kSystem, "treatAsHistorical=true", R"({"created_at":"2020-01-02T00:00:00.000Z","serial":"A-1"})"},
      {kSystem, "matchFields=rank", R"({"rank":7})"},
      {R"([{"extra":"[1]","spot":"{\"lat\":1}","id":7,"firm":8}])", "",
       R"({"extra":"[1]","spot":{"lat":1},"id":"7","firm":"8"})"},
      {R"([{"name":["a"]},{"qty":true},{"due":20240304},{"foo":1},{}])", "",
       "invalid_type:name invalid_number:qty invalid_date:due INVALID_FIELD:foo {}"},
  };
  for (const auto& [file, query, want] : kCases) EXPECT_EQ(imported(file, query), want) << file;
}

TEST(RecordSource, FailsTheTotalsAndNotesOfAReport) {
  constexpr std::string_view kTable = "name,home,qty\na,x,1\nb,y,2\n";
  constexpr std::pair<std::string_view, std::string_view> kEndings[] = {
      {"Grand Totals (2 records),,3", "-"},
      {"Grand Totals (2 records)", "-"},
      {",Total général:,3", "-"},
      {",,3", "-"},
      {",,4", "+"},
      {"c,,3", "+"},
      {"Total Quality,z,3", "+"},
      {"Subtotal,,3\nc,z,5\nSubtotal,,5\nTotal,,8", "-+--"},
      {"\n\nConfidential\n\"Copyright, all of it\",,\n\nExported by:,Ann", "---"},
      {",,3\n,,\nSource: the shop", "--"},
      {"\nc,z,4", "+"},
      {"\nc\nd,z,4", "++"},
      {"c", "+"},
  };
  for (const auto& [ending, want] : kEndings) {
    RecordSource source(request_of(fmt::format("{}{}", kTable, ending)), item_object(), {}, {});
    std::string got;
    while (const auto record = source.next()) got += record->fault ? '-' : '+';
    EXPECT_EQ(got, fmt::format("++{}", want)) << ending;
  }
  EXPECT_EQ(imported("qty\n1\n2\n3"), R"({"qty":1} {"qty":2} {"qty":3})");
  EXPECT_EQ(imported("name\nAnn\n\nBob\nCy\nDi\n\nPrinted on a Monday"),
            R"({"name":"Ann"} {"name":"Bob"} {"name":"Cy"} {"name":"Di"} INVALID_ROW:)");
}

TEST(RecordSource, TrimsTextOnlyInCellsWithoutQuotes) {
  constexpr Case kCases[] = {
      {"name,home,work\n a ,\" b \",\" \"", "", R"({"name":"a","home":" b "})"},
      {"name\n\" b \"", "trimWhitespace=true", R"({"name":"b"})"},
      {R"([{"name":" a ","firm":" b ","qty":" 1 "}])", "", R"({"name":" a ","firm":"b","qty":1})"},
  };
  for (const auto& [file, query, want] : kCases) EXPECT_EQ(imported(file, query), want) << file;
}

TEST(RecordSource, WarnsOfWhatItLeavesOut) {
  const auto warnings_for = [](std::string_view file) {
    return json::to_string(RecordSource(request_of(file), item_object(), {}, {}).warnings());
  };
  EXPECT_EQ(warnings_for("name,serial\na,"), "[]");
  EXPECT_THAT(warnings_for("name,Serial\na,C-1005"),
              HasSubstr("the column 'Serial' is not imported without `treatAsHistorical`"));
  EXPECT_THAT(warnings_for("Ann,1\nBob,2\nname,qty\nCy,3"), HasSubstr("line 3. The 2 rows above it are not imported"));
}

TEST(RecordSource, ShowsACellAndItsLineButNeverASecret) {
  const auto message_for = [](std::string_view file) {
    return RecordSource(request_of(file), item_object(), {}, {}).next().value().fault.value().message;
  };
  EXPECT_EQ(message_for("Title\n\nprice,name\nlots"), "Price must be a number, not 'lots'. See line 4.");
  EXPECT_THAT(message_for(R"([{"pin":["hunter2"]}])"), Not(HasSubstr("hunter2")));
  EXPECT_THAT(imported("ann,hunter2"), AllOf(HasSubstr("No column"), Not(HasSubstr("hunter2"))));
}

}  // namespace
}  // namespace lockstep::transfer
