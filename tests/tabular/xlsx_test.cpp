#include <filesystem>
#include <map>

#include <gmock/gmock.h>
#include <zip.h>

#include "tabular/rows.h"
#include "tabular/writer.h"
#include "tabular/xlsx_reader.h"

namespace lockstep::tabular {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

using Parts = std::map<std::string, std::string>;

std::string zipped(const Parts& parts) {
  zip_source_t* buffer = zip_source_buffer_create(nullptr, 0, 0, nullptr);
  zip_source_keep(buffer);
  zip_t* archive = zip_open_from_source(buffer, ZIP_TRUNCATE, nullptr);
  for (const auto& [path, text] : parts) {
    zip_file_add(archive, path.c_str(), zip_source_buffer(archive, text.data(), text.size(), 0), 0);
  }
  zip_close(archive);
  std::string bytes(std::size_t{1} << 20U, '\0');
  zip_source_open(buffer);
  bytes.resize(static_cast<std::size_t>(zip_source_read(buffer, bytes.data(), bytes.size())));
  zip_source_close(buffer);
  zip_source_free(buffer);
  return bytes;
}

// A hidden sheet, and then `Data` with these rows.
Parts book_with(std::string_view rows, std::string_view properties = "") {
  return {
      {"_rels/.rels", R"(<Relationships><Relationship Type="x/officeDocument" Target="xl/book.xml"/></Relationships>)"},
      {"xl/book.xml", fmt::format(R"(<workbook xmlns:r="r"><workbookPr {}/><sheets>
          <sheet name="Lists" state="hidden" r:id="a"/><sheet name="Data" r:id="b"/></sheets></workbook>)",
                                  properties)},
      {"xl/_rels/book.xml.rels", R"(<Relationships>
          <Relationship Id="a" Type="x/worksheet" Target="s/a.xml"/>
          <Relationship Id="b" Type="x/worksheet" Target="/xl/s/b.xml"/>
          <Relationship Id="c" Type="x/sharedStrings" Target="strings.xml"/>
          <Relationship Id="d" Type="x/styles" Target="../xl/styles.xml"/></Relationships>)"},
      {"xl/strings.xml", R"(<sst><si><t>plain</t></si>
          <si><r><rPr><b/></rPr><t>ri</t></r><r><t>ch</t></r><rPh><t>guide</t></rPh></si></sst>)"},
      {"xl/styles.xml", R"(<styleSheet><numFmts>
          <numFmt numFmtId="164" formatCode="[$-409]dd/mm/yyyy\ hh:mm;@"/>
          <numFmt numFmtId="165" formatCode="[Red]0.0&quot; days %&quot;"/>
          <numFmt numFmtId="166" formatCode="00000"/><numFmt numFmtId="167" formatCode="[h]:mm"/>
          <numFmt numFmtId="168" formatCode="000\-00\-0000"/></numFmts>
          <cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>
          <cellXfs><xf/><xf numFmtId="14"><alignment/></xf><xf numFmtId="164"/><xf numFmtId="20"/><xf numFmtId="10"/>
          <xf numFmtId="165"/><xf numFmtId="166"/><xf numFmtId="167"/><xf numFmtId="168"/></cellXfs></styleSheet>)"},
      {"xl/s/a.xml", "<worksheet><sheetData><row><c><v>7</v></c></row></sheetData></worksheet>"},
      {"xl/s/b.xml", fmt::format(R"(<x:worksheet xmlns:x="x"><x:sheetData>{}</x:sheetData></x:worksheet>)", rows)},
  };
}

std::string read(std::string_view bytes, const json::Value& sheet = {}, const WorkbookLimits& limits = {}) {
  return outcome_of([&] {
    XlsxReader reader(bytes, sheet, limits);
    return describe(reader);
  });
}

TEST(XlsxReader, ReadsCellsAsTheyAreShown) {
  constexpr std::pair<std::string_view, std::string_view> kCases[] = {
      {R"(<c t="s"><v>0</v></c>)", R"("plain")"},
      {R"(<c t="s"><v>1</v></c>)", R"("rich")"},
      {R"(<x:c t="inlineStr"><x:is><x:t> a&amp;b_x000D_</x:t></x:is></x:c>)", R"(" a&b\r")"},
      {R"(<c t="str"><f>A1</f><v>_x005F_x0041__xD83D__xDE00_</v></c>)", R"("_x0041_😀")"},
      {R"(<c t="b"><v>0</v></c>)", "false"},
      {R"(<c><f>0.1+0.2</f><v>0.30000000000000004</v></c>)", "0.3"},
      {R"(<c><v>1.1000000000000001E-2</v></c>)", "0.011"},
      {R"(<c><v>9007199254740993</v></c>)", "9007199254740993"},
      {R"(<c><f>A1</f></c>)", R"(!"a formula that was never calculated")"},
      {R"(<c t="e"><v>#N/A</v></c>)", R"(!"#N/A")"},
      {R"(<c t="d"><v>2024-03-04T10:00:00</v></c>)", R"("2024-03-04T10:00:00")"},
      {R"(<c s="1"><v>45355</v></c>)", R"("2024-03-04")"},
      {R"(<c s="1"><v>59</v></c>)", R"("1900-02-28")"},
      {R"(<c s="1"><v>61</v></c>)", R"("1900-03-01")"},
      {R"(<c s="1"><v>1e99</v></c>)", R"(!"a date out of range")"},
      {R"(<c s="2"><v>45355.416666666664</v></c>)", R"("2024-03-04 10:00:00")"},
      {R"(<c s="3"><v>0.39583333333333331</v></c>)", R"("09:30:00")"},
      {R"(<c s="4"><v>0.07</v></c>)", "7(7%)"},
      {R"(<c s="5"><v>2.5</v></c>)", "2.5"},
      {R"(<c s="6"><v>120</v></c>)", "120(00120)"},
      {R"(<c s="8"><v>12345678</v></c>)", "12345678(012345678)"},
      {R"(<c s="7"><v>1.5</v></c>)", R"("36:00:00")"},
  };
  for (const auto& [cell, want] : kCases) {
    EXPECT_EQ(read(zipped(book_with(fmt::format("<row>{}</row>", cell)))), fmt::format("1: 0={}", want)) << cell;
  }
  EXPECT_EQ(read(zipped(book_with(R"(<row><c s="1"><v>43893</v></c></row>)", R"(date1904="1")"))),
            R"(1: 0="2024-03-04")");
}

TEST(XlsxReader, KeepsThePlacesOfSparseCells) {
  EXPECT_EQ(read(zipped(book_with(R"(<row r="3"><c r="C3"><v>1</v></c><c><v>2</v></c><c r="AB3"><v>3</v></c></row>
                                     <row><c s="1"/></row><row><c r="B5"><v>4</v></c></row>)"))),
            "3: 2=1 3=2 27=3 / 5: 1=4");
}

TEST(XlsxReader, ChoosesASheet) {
  const std::string book = zipped(book_with("<row><c><v>8</v></c></row>"));
  const std::pair<json::Value, std::string_view> cases[] = {
      {nullptr, "1: 0=8"},
      {"lists", "1: 0=7"},
      {1, "1: 0=7"},
      {"2", "1: 0=8"},
      {"x", "400 The workbook has no sheet 'x'. It has 'Lists', 'Data'."},
  };
  for (const auto& [sheet, want] : cases) EXPECT_EQ(read(book, sheet), want);
  EXPECT_EQ(XlsxReader(book, nullptr).visible_sheets(), 1);
}

TEST(XlsxReader, RefusesOtherAndDamagedFiles) {
  Parts with_doctype = book_with("");
  with_doctype["xl/strings.xml"] = R"(<!DOCTYPE sst [<!ENTITY a "b">]><sst/>)";
  const std::pair<std::string, const char*> cases[] = {
      {zipped({{"content.xml", "<a/>"}}), ".ods"},
      {zipped({{"rows.csv", "a"}}), "a zip archive and no .xlsx"},
      {zipped(book_with("")).substr(0, 300), "not a whole zip archive"},
      {"", "not a readable .xlsx"},
      {zipped(book_with("<row>")), "mismatched tag"},
      {zipped(book_with(R"(<row><c t="s"><v>2</v></c></row>)")), "shared string"},
      {zipped(book_with(R"(<row><c r="B1"/><c r="A1"/></row>)")), "out of order"},
      {zipped(with_doctype), "DOCTYPE"},
  };
  for (const auto& [bytes, want] : cases) EXPECT_THAT(read(bytes), AllOf(StartsWith("400"), HasSubstr(want)));
}

TEST(XlsxReader, BoundsWhatItUnzips) {
  const std::string book = zipped(book_with(std::string(100'000, ' ')));
  EXPECT_THAT(read(book, {}, {.unzipped_bytes = 50'000}), StartsWith("413 Unzipped"));
  EXPECT_THAT(read(book, {}, {.shared_string_bytes = 20}), AllOf(StartsWith("413"), HasSubstr("shared strings")));
}

std::string written(const std::vector<json::Array>& rows) {
  base::Spool out;
  const auto writer = make_xlsx_writer(out, "Export", {"first", "second"});
  for (const json::Array& row : rows) writer->add(row);
  writer->finish();
  return std::string(out.view());
}

TEST(XlsxWriter, TypesOnlyNumbersThatExcelKeeps) {
  const std::string book = written({{json::Number{"-12.5"}, json::Number{"9007199254740993"}},
                                    {nullptr, nullptr},
                                    {"=1+1", true},
                                    {" _x0041\r\n", "<r>\x01</r>"}});
  EXPECT_EQ(read(book, "Export"), R"(1: 0=-12.5 1="9007199254740993" / 2: / 3: 0="=1+1" 1="true" / )"
                                  R"(4: 0=" _x0041\r\n" 1="<r>\u0001</r>")");
}

TEST(XlsxWriter, RefusesACellThatExcelCannotHold) {
  EXPECT_THAT(read(written({{"a", std::string(32'767, 'x')}})), StartsWith("1:"));
  EXPECT_THAT(outcome_of([] { return written({{"a", std::string(32'768, 'x')}}); }), HasSubstr("'second' is longer"));
}

TEST(XlsxWriter, LeavesNoFileOpen) {
  const auto count_open_files = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); };
  const auto before = count_open_files();
  EXPECT_EQ(read(written({})), "");
  EXPECT_EQ(read(written({{1, 2}})), "1: 0=1 1=2");
  base::Spool out;
  make_xlsx_writer(out, "Abandoned", {"a"})->add(json::Array{1});
  EXPECT_EQ(count_open_files(), before);
}

}  // namespace
}  // namespace lockstep::tabular
