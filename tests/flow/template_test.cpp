#include "flow/template.h"

#include <gmock/gmock.h>

#include "json/parse.h"
#include "json/write.h"

namespace lockstep::flow {
namespace {

class Template : public testing::Test {
 protected:
  // As JSON, or "unresolved".
  std::string filled(std::string_view text) const {
    const std::optional<json::Value> value = templates_.fill(json::Value(text));
    return value ? json::to_string(*value) : "unresolved";
  }

  std::string filter(std::string_view text) const { return json::to_string(templates_.fill_filter(json::parse(text))); }

 private:
  const Variables variables_{
      json::parse(R"({"n": 7, "yes": true, "hi": "no", "sly": "{n}", "rows": [{"days": 2}], "all": {"$ne": null}})")
          .object(),
      json::parse(R"({"read": {"record": {"name": "Pen"}}})").object()};
  const json::Value user_ = json::parse(R"({"Id": "u1", "Email": "a@example.com"})");
  const Templates templates_{variables_, user_, base::parse_instant("2026-02-27T10:00:00Z").value()};
};

TEST_F(Template, OneTokenKeepsItsTypeAndLongerTextIsText) {
  EXPECT_EQ(filled("{n}"), "7");
  EXPECT_EQ(filled("{rows.0}"), R"({"days":2})");
  EXPECT_EQ(filled("{rows.length} of {n}{absent}"), R"("1 of 7")");
  EXPECT_EQ(filled("{rows.3.days}"), "unresolved");
}

TEST_F(Template, AValueIsNeverReadAsATemplate) { EXPECT_EQ(filled("<{sly}>"), R"("<{n}>")"); }

TEST_F(Template, ReachesTheUserAndTheOutputsOfNodes) {
  EXPECT_EQ(filled("{$User.Email}"), R"("a@example.com")");
  EXPECT_EQ(filled("{read.record.name}"), R"("Pen")");
}

TEST_F(Template, MovesDaysByANumberOrAPath) {
  EXPECT_EQ(filled("{TODAY() + rows.0.days}"), R"("2026-03-01")");
  EXPECT_EQ(filled("{NOW() - 1}"), R"("2026-02-26T10:00:00.000Z")");
}

TEST_F(Template, ComputesWithLiteralsThatStayLiteral) {
  EXPECT_EQ(filled("{n / 2}"), "3.5");
  EXPECT_EQ(filled("{max(1 + 2 * 3, round(n / 2))}"), "7");
  EXPECT_EQ(filled("{yes && n > 1 ? 'hi' : 'lo'}"), R"("hi")");
  EXPECT_THROW(filled("{launch(n)}"), NodeFailure);
}

TEST_F(Template, AFilterNeverWidens) {
  EXPECT_THROW(filter(R"({"id": "{absent}"})"), NodeFailure);
  EXPECT_EQ(filter(R"({"due": "{today}"})"), R"({"due":"{today}"})");
  EXPECT_NE(filter(R"({"id": "{all}"})"), R"({"id":{"$ne":null}})");
}

}  // namespace
}  // namespace lockstep::flow
