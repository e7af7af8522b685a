#include <gmock/gmock.h>

#include "transfer/fixture.h"

namespace lockstep::transfer {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

constexpr std::string_view kJson = "application/json; charset=utf-8";
constexpr std::string_view kForm = "application/x-www-form-urlencoded";

TEST(ImportRequest, TellsAnEnvelopeFromAFile) {
  struct Case {
    std::string_view body, query, type;
    bool is_raw;
  };
  constexpr Case kCases[] = {
      {R"({"csv":"name\na","format":"csv","createMissingOptions":false,"mapping":null})", "", kJson, false},
      {R"({"rows":[{"name":"a"}],"format":"json","matchFields":[]})", "", kJson, false},
      {R"([{"name":"a"}])", "", kJson, false},
      {R"({"csv":"name\na"})", "", kForm, false},
      {R"({"csv":"T\na"})", R"(mapping={"T":"name"})", kJson, false},
      {"\uFEFF{\"csv\":\"name\\na\"}", "", kJson, false},
      {"name\na", "", kJson, true},
      {"[T]\na", R"(mapping={"[T]":"name"})", kForm, true},
      {R"([{"name":"a"}])", "dryRun=true", kJson, true},
      {R"([{"name":"a"}])", "", kForm, true},
      {R"({"name":"a"})", "", kForm, true},
      {R"({"records":[{"name":"a"}],"total":1})", "format=json", kJson, true},
  };
  for (const auto& [body, query, type, is_raw] : kCases) {
    EXPECT_EQ(imported(body, query, type), R"({"name":"a"})") << body;
    EXPECT_EQ(request_of(body, query, type).is_raw, is_raw) << body;
  }
}

TEST(ImportRequest, TakesOptionsFromBothPlaces) {
  const RowWriteOptions writing =
      request_of(R"({"csv":"a","writeMode":"update","runAutomations":false,"treatAsHistorical":true})",
                 "writeMode=upsert&matchFields=name, qty&dryRun=1&skipBlankMatchKey=true")
          .writing;
  EXPECT_EQ(name_of(writing.mode), "upsert");
  EXPECT_THAT(writing.match_fields, ElementsAre("name", "qty"));
  EXPECT_TRUE(writing.is_dry_run && writing.skips_blank_keys && writing.is_historical && !writing.runs_automations);
}

TEST(ImportRequest, NamesWhatItRefuses) {
  struct Case {
    const char *body, *query, *want;
  };
  constexpr Case kCases[] = {
      {"{}", "", "needs `csv`, `rows` or `xlsxBase64`"},
      {R"({"name":"a"})", "", "no option 'name'"},
      {R"({"csv":"name","rows":[]})", "", "not both"},
      {R"({"csv":7})", "", "`csv` must be text"},
      {R"({"csv":"name","format":"json"})", "", "`format` is json"},
      {R"({"csv":"name","dryRun":"yes"})", "", "`dryRun` must be true or false"},
      {R"({"csv":"name","createMissingOptions":true})", "", "createMissingOptions"},
      {R"({"xlsxBase64":"AAAA"})", "", ".xlsx"},
      {R"({"xlsxBase64":"?"})", "", "base 64"},
      {"", "", "empty"},
      {"\xD0\xCF\x11\xE0", "", ".xls workbook"},
      {"name", "dryrun=true", "no option 'dryrun'"},
      {"name", "dryRun=true&dryRun=false", "twice"},
      {"name", "writeMode=merge", "'merge'"},
      {"name", "writeMode=upsert", "needs `matchFields`"},
      {"name", "matchFields=nope", "'nope'"},
      {"name", "matchFields=pin", "cannot be compared"},
      {"name", "encoding=UTF-8//IGNORE", "`encoding`"},
      {"name", "timezone=Mars/Base", "`timezone`"},
      {"name", "delimiter=ab", "`delimiter`"},
      {"name", "headerRow=0", "`headerRow`"},
      {"name", "headerRow=2", "no row starts"},
      {"name", "mapping=name", "`mapping`"},
      {"name", R"(mapping={"name":"nope"})", "'nope'"},
      {"name", R"(mapping=[{"source":"a"}])", "'source'"},
  };
  for (const auto& [body, query, want] : kCases) {
    EXPECT_THAT(imported(body, query, kJson), AllOf(StartsWith("INVALID_REQUEST"), HasSubstr(want))) << body << query;
  }
  EXPECT_THAT(imported("--x\r\n\r\nname\na\r\n--x--", "", "multipart/form-data; boundary=x"), HasSubstr("multipart"));
  EXPECT_THAT(imported("name", R"(mappingName=m&mapping={"a":"name"})"), StartsWith("CONFLICTING_MAPPING"));
}

TEST(InlineMapping, RenamesDropsAndTransforms) {
  struct Case {
    std::string_view csv, mapping, want;
  };
  constexpr Case kCases[] = {
      {"title,Junk,qty\na,x,1", R"({"Title":"name","Junk":""})", R"({"qty":1,"name":"a"})"},
      {",name\n0,a", R"({"":""})", R"({"name":"a"})"},
      {"Phone\n1", R"({"Phone":"home"})", R"({"home":"1"})"},
      {"T\néa", R"([{"sourceField":"T","targetField":"name","transform":"uppercase"}])", R"({"name":"ÉA"})"},
      {"Q,name\n,a", R"([{"sourceField":"Q","targetField":"qty","defaultValue":3}])", R"({"name":"a","qty":3})"},
      {"Q,name\n,a", R"([{"sourceField":"Q","targetField":"qty","required":true}])", "required:qty"},
      {"T,name", R"({"T":"name"})", "INVALID_REQUEST Both the column 'T' and the column 'name'"},
      {"T,T", R"({"T":"name"})", "INVALID_REQUEST Both"},
      {"T", R"([{"sourceField":"T","targetField":"due","transform":"date_format"}])",
       "UNSUPPORTED_TRANSFORM The transform 'date_format'"},
  };
  for (const auto& [csv, mapping, want] : kCases) {
    EXPECT_THAT(imported(csv, fmt::format("mapping={}", mapping)), StartsWith(std::string(want))) << mapping;
  }
}

json::Value saved(std::string_view entries, std::string_view more = "") {
  return json::parse(fmt::format(R"({{"name":"m","targetObject":"item","fieldMapping":[{}]{}}})", entries, more));
}

TEST(SavedMapping, ReshapesColumnsAndDropsTheRest) {
  constexpr std::pair<std::string_view, std::string_view> kCases[] = {
      {R"({"source":["A","Gap","B"],"target":"name","transform":"join","params":{"separator":"-"}})",
       R"({"name":"x y z-XL"})"},
      {R"({"source":"A","target":["name","note"],"transform":"split"})", R"({"name":"x","note":"y z"})"},
      {R"({"source":"A","target":"tags","transform":"split"})", R"({"tags":["x","y","z"]})"},
      {R"({"source":"B","target":"size","transform":"map","params":{"valueMap":{"XL":"lg"}}})", R"({"size":"lg"})"},
      {R"({"source":"B","target":"size","transform":"map","params":{"valueMap":{}}})", "invalid_option:size"},
      {R"({"source":"","target":"qty","transform":"constant","params":{"value":"1.234"}})", R"({"qty":1.234})"},
      {R"({"source":"","target":"due","transform":"constant","params":{"value":"03/04/05"}})", "invalid_date:due"},
      {R"({"source":"B","target":"firm","transform":"lookup"})", R"({"firm":"XL"})"},
      {R"({"source":"A","target":"name","transform":"javascript"})",
       "UNSUPPORTED_TRANSFORM The transform 'javascript'"},
      {R"({"source":["A","B"],"target":"name"})", "INVALID_REQUEST Entry 1"},
      {R"({"source":"A","target":"name"},{"source":"B","target":"name"})", "INVALID_REQUEST Both"},
      {R"({"source":"Z","target":"name"})",
       "INVALID_REQUEST No column of the file is known. It needs a header with 'Z'"},
  };
  for (const auto& [entries, want] : kCases) {
    EXPECT_THAT(imported("A;Gap;B;price\nx y z;;XL;1", "", "", saved(entries)), StartsWith(std::string(want)));
  }
}

TEST(SavedMapping, MustSuitTheRequestAndMayChooseTheMode) {
  constexpr std::string_view kEntry = R"({"source":"name","target":"name"})";
  EXPECT_THAT(imported("name", "", "", saved(kEntry, R"(,"targetObject":"firm")")),
              StartsWith("MAPPING_TARGET_MISMATCH"));
  EXPECT_THAT(imported("name", "", "", saved(kEntry, R"(,"sourceFormat":"json")")),
              StartsWith("MAPPING_FORMAT_MISMATCH"));
  EXPECT_THAT(imported("name", "", "", saved(kEntry, R"(,"mode":"update")")), HasSubstr("needs `matchFields`"));

  const json::Value item = saved(kEntry, R"(,"mode":"upsert","upsertKey":["name"])");
  const RecordSource plain(request_of("name"), item_object(), item, {});
  EXPECT_EQ(plain.writing().mode, WriteMode::upsert);
  EXPECT_THAT(plain.writing().match_fields, ElementsAre("name"));
  EXPECT_EQ(RecordSource(request_of("name", "writeMode=insert"), item_object(), item, {}).writing().mode,
            WriteMode::insert);
}

}  // namespace
}  // namespace lockstep::transfer
