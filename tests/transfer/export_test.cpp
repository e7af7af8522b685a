#include <random>

#include <gmock/gmock.h>

#include "base/decimal.h"
#include "tabular/archive.h"
#include "transfer/export_writer.h"
#include "transfer/fixture.h"

namespace lockstep::transfer {
namespace {

using model::Storage;

std::string exported(const ExportLayout& layout, const std::vector<json::Array>& rows) {
  base::Spool out;
  ExportWriter writer(layout, out);
  for (const json::Array& row : rows) writer.add(row);
  writer.finish();
  return std::string(out.view());
}

TEST(ExportWriter, WritesLabelsWhereTheyLeadBack) {
  struct Case {
    std::string_view format, fields, row, want;
  };
  constexpr Case kCases[] = {
      {"csv", "name price active size fits", R"(["a, \"b\"",-5,true,"lg",["sm","lg"]])",
       "\uFEFFItem name,Price,active,size,fits\r\n\"a, \"\"b\"\"\",-5,true,Large,\"Small, Large\"\r\n"},
      {"csv", "note home alias", R"(["=1+1","@a",null])", "\uFEFF'=Note,home,alias\r\n'=1+1,'@a,\r\n"},
      {"csv", "fits tags extra", R"([["aa","cc"],[],"x"])", "\uFEFFfits,tags,extra\r\n\"aa, cc\",[],\"\"\"x\"\"\"\r\n"},
      {"csv", "seen", R"(["2024-10-27T00:30:00.999Z"])", "\uFEFFseen\r\n2024-10-27 02:30:00.999\r\n"},
      {"csv", "name home", R"([" a","b c"])", "\uFEFFItem name,home\r\n\" a\",b c\r\n"},
      {"csv", "seen", R"(["2024-10-27T01:30:00.000Z"])", "\uFEFFseen\r\n2024-10-27 01:30:00Z\r\n"},
      {"json", "size fits spot due", R"(["sm",["xl"],{"lat":1},null])",
       "[\n{\"size\":\"Small\",\"fits\":[\"Big, very\"],\"spot\":{\"lat\":1},\"due\":null}\n]"},
  };
  const auto object = item_object();
  for (const auto& [format, fields, row, want] : kCases) {
    ExportLayout layout{std::string(format), object.get(), {}, true, intl::Zone::named("Europe/Paris").value()};
    for (const std::string_view name : base::split(fields, ' ')) layout.fields.push_back(object->find(name));
    EXPECT_EQ(exported(layout, {json::parse(row).array()}), want);
  }
  EXPECT_EQ(exported({"json", object.get(), {&object->id()}}, {}), "[]");
  EXPECT_EQ(exported({"csv", object.get(), {&object->id()}, false}, {{"a"}}), "\uFEFFa\r\n");
}

TEST(ExportWriter, GivesAWorkbookCellsForDatesAndTimes) {
  const auto object = item_object();
  const ExportLayout layout{
      "xlsx", object.get(), {object->find("due"), object->find("seen"), object->find("at")}, false};
  const std::string book = exported(layout, {{"2024-03-04", "2024-03-04T18:00:00.000Z", "06:00:00"}, {"1899-12-31"}});
  const tabular::Archive archive(book);
  std::string numbers;
  for (tabular::XmlPart sheet(archive, "xl/worksheets/sheet1.xml", 1'000'000); sheet.next_element();) {
    if (sheet.name() == "v") sheet.read_text(numbers += ' ');
  }
  EXPECT_EQ(numbers, " 45355 45355.75 0.25");
}

class Generator {
 public:
  std::size_t below(std::size_t limit) { return random_() % limit; }

  json::Value value_for(const model::FieldSchema& field) {
    if (below(4) == 0) return nullptr;
    // Around the night on which clocks in New York go back.
    const base::Instant instant =
        base::parse_instant("2024-11-03T03:00:00Z").value() + std::chrono::milliseconds(below(20'000'000));
    switch (field.storage) {
      case Storage::number:
        return number();
      case Storage::boolean:
        return below(2) == 0;
      case Storage::date:
        return base::format_date(base::Date(std::chrono::year(1) / 1 / 1) + std::chrono::days(below(3'000'000)));
      case Storage::datetime:
        return base::format_instant(instant);
      case Storage::time:
        return base::format_time(std::chrono::milliseconds(below(86'400'000)));
      case Storage::json:
        return json::Array{text(), number(), true, json::Object{{text(), json::Array{}}}}[below(4)];
      case Storage::list: {
        json::Array members(below(4));
        for (json::Value& member : members) member = choice_or_text(field);
        return members;
      }
      default:
        return choice_or_text(field);
    }
  }

 private:
  std::string choice_or_text(const model::FieldSchema& field) {
    return field.options.empty() ? text() : field.options[below(field.options.size())].value;
  }

  std::string text() {
    constexpr std::string_view kPieces[] = {
        "a", "é", "😀", " ", ",",     ";",    "、", "|", "\t", "\r",    "\n",  "\"",   "'",       "=",      "-",
        "@", "[", "]", "{", "1.234", "\x01", "<",  "&", "\\", "price", "due", "null", "_x0041_", "\uFFFF", "\u00A0"};
    std::string text;
    for (std::size_t count = 1 + below(5); count > 0; --count) text += kPieces[below(std::size(kPieces))];
    return text;
  }

  json::Value number() {
    const std::string digits = std::to_string(random_()).substr(0, 1 + below(18));
    const std::string text = fmt::format("{}{}e{}", below(2) == 0 ? "-" : "", digits, static_cast<int>(below(30)) - 20);
    return json::Number{base::Decimal::parse(text).value().to_string()};
  }

  std::mt19937_64 random_{1};
};

TEST(ExportWriter, WritesWhatImportsToTheSameValues) {
  const auto object = item_object();
  std::vector<const model::FieldSchema*> writable;
  for (const model::FieldSchema& field : object->fields) {
    if (!field.readonly && field.name != "spot" && field.name != "mobile") writable.push_back(&field);
  }
  Generator generator;
  for (int round = 0; round < 300; ++round) {
    ExportLayout layout{.object = object.get(), .zone = intl::Zone::named("America/New_York").value()};
    for (std::size_t count = 1 + generator.below(round % 2 == 0 ? 2 : 30); count > 0; --count) {
      const model::FieldSchema* field = writable[generator.below(writable.size())];
      if (!base::contains(layout.fields, field)) layout.fields.push_back(field);
    }
    std::vector<json::Array> rows(generator.below(12));
    std::vector<std::string> want;
    for (json::Array& row : rows) {
      json::Object record;
      for (const model::FieldSchema* field : layout.fields) {
        row.push_back(generator.value_for(*field));
        if (!row.back().is_null()) record.set(field->name, row.back());
      }
      want.push_back(json::to_string(record));
    }
    for (const char* format : {"csv", "json", "xlsx"}) {
      layout.format = format;
      ASSERT_EQ(imported(exported(layout, rows), "trimWhitespace=false&timezone=America/New_York"),
                base::join(want, " "))
          << format << " in round " << round;
    }
  }
}

}  // namespace
}  // namespace lockstep::transfer
