#include <gmock/gmock.h>
#include <iconv.h>

#include "tabular/csv_reader.h"
#include "tabular/encoding.h"
#include "tabular/json_reader.h"
#include "tabular/rows.h"
#include "tabular/writer.h"

namespace lockstep::tabular {
namespace {

using namespace std::string_view_literals;
using testing::HasSubstr;
using testing::StartsWith;

using Case = std::pair<std::string_view, std::string_view>;

std::string read_csv(std::string_view text) {
  return outcome_of([&] {
    CsvReader reader(text, declared_delimiter(text).value_or(','));
    return describe(reader);
  });
}

std::string read_json(std::string_view text) {
  return outcome_of([&] {
    JsonReader reader(text, 4, [](std::string_view key) { return key == "a" || key == "lines"; });
    return describe(reader);
  });
}

TEST(Decode, GivesUtf8OrNamesTheLine) {
  struct Encoded {
    std::string_view bytes, encoding, want;
  };
  constexpr Encoded kCases[] = {
      {"\xEF\xBB\xBFé", "", "é"},
      {"\xEF\xBB\xBFé", "windows-1252", "é"},
      {"\xFF\xFEx\0\xE9\0"sv, "", "xé"},
      {"\xFE\xFF\0x\0\xE9"sv, "", "xé"},
      {"n\0a\0m\0e\0\n\0\xE9\0"sv, "", "name\né"},
      {"n\0\0\0\n\0\0\0\x59\x01\0\0x\0\0\0"sv, "", "n\nřx"},
      {"\0\0\0n\0\0\0\n\0\0\x01\x59\0\0\0x"sv, "", "n\nřx"},
      {"name\nJi\xF8\xED", "",
       "400 Line 2 is not text in UTF-8. Save the file as UTF-8, or name its encoding with `encoding`"},
      {"\xFF\xFE\0\0\xE9\0\0\0"sv, "", "é"},
      {"caf\xE9 \x80", "", "café €"},
      {"\x84gut\x93 \x80\x80\x80\x80 l\x92\xE9t\xE9 \x8Akoda", "", "„gut“ €€€€ l’été Škoda"},
      {"caf\x8E", "", "400 Line 1 is not text in UTF-8"},
      {"M\x9Fller", "", "400 Line 1 is not text in UTF-8"},
      {"\x93\x8C\x8B\x9E", "", "400 Line 1 is not text in UTF-8"},
      {"\xF5\xEB\xE5\xE1", "windows-1251", "хлеб"},
      {"x\n\xF5\xEB\xE5\xE1", "", "400 Line 2 is not text in UTF-8"},
      {"é\r\n\r\n\xE9", "", "400 Line 3 is not text in UTF-8"},
      {"\xFF\xFEx\0\n\0y"sv, "", "400 Line 2 is not text in UTF-16LE"},
      {"\x7FxLF\0\0"sv, "", "400 The file is binary"},
  };
  for (const Encoded& given : kCases) {
    base::Spool room;
    EXPECT_THAT(outcome_of([&] { return decode(given.bytes, std::string(given.encoding), room); }),
                StartsWith(std::string(given.want)));
  }
}

std::string encoded_as(const char* encoding, std::string text) {
  iconv_t converter = iconv_open(encoding, "UTF-8");
  std::string bytes(text.size(), '\0');
  char* in = text.data();
  char* out = bytes.data();
  std::size_t in_left = text.size();
  std::size_t out_left = bytes.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  EXPECT_EQ(in_left, 0) << encoding;
  return bytes.substr(0, bytes.size() - out_left);
}

TEST(Decode, FindsALegacyEncodingOrRefuses) {
  constexpr const char* kFrench =
      "Hélène Lefèvre;La commande a été expédiée à la société le mois dernier, déjà réglée\n"
      "François Noël;Le client préfère être livré près de la gare après le déjeuner\n";
  constexpr const char* kPolish =
      "Łukasz Wójcik;Zamówienie zostało wysłane do klienta w poniedziałek, proszę o potwierdzenie\n"
      "Małgorzata Dąbrowska;Płatność nie została jeszcze zaksięgowana na naszym koncie\n";
  struct Sample {
    const char *encoding, *text;
    bool is_read;
  };
  constexpr Sample kSamples[] = {
      {"windows-1252", kFrench, true},
      {"windows-1250", kPolish, true},
      {"windows-1251", "Иван Петров;Заказ был отправлен клиенту в понедельник, просим подтвердить получение", true},
      {"shift_jis", "山田太郎,ご注文の商品は月曜日に発送しました。よろしくお願いします", true},
      {"macintosh", kFrench, false},
      {"windows-1250", "Jiří,The order was sent to the customer in the morning, and the invoice is in the mail", false},
      {"windows-1250", "Zamówienie zostało wysłane w poniedziałek, proszę, Małgorzata Dąbrowska została zaksięgowana",
       false},
      {"windows-1257", "Jānis Bērziņš;Pasūtījums tika nosūtīts klientam pirmdienā, lūdzu apstiprināt saņemšanu", false},
  };
  for (const Sample& sample : kSamples) {
    base::Spool room;
    const std::string bytes = encoded_as(sample.encoding, sample.text);
    const std::string got = outcome_of([&] { return decode(bytes, "", room); });
    EXPECT_THAT(got, HasSubstr(sample.is_read ? sample.text : "`encoding`")) << sample.encoding;
  }
}

TEST(Decode, ConvertsMoreThanFitsInMemory) {
  base::Spool room;
  const std::string_view text = decode(std::string(1'000'000, '\xE9'), "latin1", room);
  EXPECT_EQ(text.size(), 2'000'000);
  EXPECT_TRUE(text.ends_with("éé"));
}

TEST(CsvReader, ReadsRowsWithTheirLines) {
  constexpr Case kCases[] = {
      {"a,b\r\nc\rd\n,e", R"(1: 0="a" 1="b" / 2: 0="c" / 3: 0="d" / 4: 1="e")"},
      {"\"a,\"\"b\"\"\r\nc\",d\ne", R"(1: 0="a,\"b\"\r\nc" 1="d" / 3: 0="e")"},
      {"\n , \n,,\n\"\",\"\"\na,", R"(5: 0="a")"},
      {"\"\"\n\"\",,\n", "1: / 2:"},
      {"a, \"b,c\" ,d", R"(1: 0="a" 1="b,c" 2="d")"},
      {R"(5" disk,"Big" Joe)", R"(1: 0="5\" disk" 1="\"Big\" Joe")"},
      {"sep=;\r\na;b,c", R"(2: 0="a" 1="b,c")"},
      {"'=1,''@a,'tis,-5", R"(1: 0="=1" 1="'@a" 2="'tis" 3="-5")"},
      {"```\na\n```\n", R"(1: 0="```" / 2: 0="a")"},
  };
  for (const auto& [text, want] : kCases) EXPECT_EQ(read_csv(text), want) << text;
}

TEST(CsvReader, RefusesWhatWouldSwallowRows) {
  EXPECT_THAT(read_csv("a\n\"b\nc\n"), StartsWith("400 The quote that opens on line 2 is never closed"));
  EXPECT_THAT(read_csv("a\n\"b\nc\n\"d\"\n"), StartsWith("400 The quote that opens on line 2"));
  EXPECT_THAT(read_csv(std::string(kMaxColumns, ',') + "a"), StartsWith("413"));
  EXPECT_THAT(read_csv(std::string(kMaxRowBytes + 1, 'a')), StartsWith("413"));
}

TEST(JsonReader, ReadsArraysLinesAndWrappers) {
  constexpr Case kCases[] = {
      {R"([{"a":1.50,"b":"]\"}"}, {"b":[true],"a":null}, {}])", R"(1: 0=1.50 1="]\"}" / 2: 1=[true] / 3:)"},
      {"{\"a\":1}\r\n{\"a\":2}\n", "1: 0=1 / 2: 0=2"},
      {R"({"count":2,"errors":[],"data":[{"a":1},{"a":2}],"tags":["x"]})", "1: 0=1 / 2: 0=2"},
      {R"({"a":1,"lines":[{"n":1}]})", R"(1: 0=1 1=[{"n":1}])"},
      {R"({"data":[]})", ""},
      {" [ ] ", ""},
  };
  for (const auto& [text, want] : kCases) EXPECT_EQ(read_json(text), want) << text;
}

TEST(JsonReader, NamesWhatIsWrong) {
  constexpr Case kCases[] = {
      {"[{},\n]", "line 2: expected a value"},
      {"[{}\n{}]", "line 2: expected `,` or `]`"},
      {"[{}", "expected `,` or `]`"},
      {"[{}] x", "more text follows"},
      {"[\n{\"a\":\"b}]", "line 2: a string is never closed"},
      {"[{},\n7]", "Record 2, which starts at line 2, is not a JSON object"},
      {"[{},\n{\"a\":NaN}]", "Record 2, which starts at line 2, cannot be read"},
      {R"([{"a":[[[[1]]]]}])", "deeper than the limit of 4"},
      {R"({"x":[{}],"y":[{}]})", "Both 'x' and 'y'"},
      {R"({"lines":[{}]})", "'lines' could hold the records"},
  };
  for (const auto& [text, want] : kCases) EXPECT_THAT(read_json(text), HasSubstr(std::string(want))) << text;
}

TEST(CsvWriter, QuotesGuardsAndMarks) {
  const std::pair<json::Array, std::string_view> cases[] = {
      {{"a,b", "c\"d", "e;f", nullptr, true}, R"("a,b","c""d",e;f,,true)"},
      {{"=1+1", "@a", "'-x", "'x", -5, "-5"}, "'=1+1,'@a,''-x,'x,-5,'-5"},
      {{"e;f"}, R"("e;f")"},
      {{nullptr}, R"("")"},
      {{nullptr, nullptr}, R"("",)"},
      {{"```csv", "```"}, R"("```csv",```)"},
      {{"sep=", nullptr}, "sep=,\r\nsep=,"},
      {{"sep=;"}, "sep=,\r\n\"sep=;\""},
  };
  for (const auto& [row, want] : cases) {
    base::Spool out;
    make_csv_writer(out)->add(row);
    EXPECT_EQ(out.view(), fmt::format("\uFEFF{}\r\n", want));
  }
}

}  // namespace
}  // namespace lockstep::tabular
