#include <array>
#include <random>

#include <fmt/core.h>

#include "json/parse.h"
#include "json/write.h"
#include "sql/ddl.h"
#include "sql/select.h"
#include "store/stores.h"

namespace lockstep::sql {
namespace {

// Row i has the i-th number and, more slowly, each text in turn. Both lists are in rising order.
const json::Array kNumbers = json::parse("[-5, 0, 0.1, 2.5, 9007199254740993, null]").array();
const json::Array kTexts = json::parse(R"(["", "{a,b}", "100%", "a\\\"'_", "é", "Z", null])").array();

// A random filter, and what it must say of each row.
struct Sample {
  json::Value filter;
  std::vector<bool> holds;
};

class Filters : public store::OnBothStores {
 protected:
  const std::size_t rows = kNumbers.size() * kTexts.size();

  std::size_t pick(std::size_t choices) { return random_() % choices; }

  Sample sample(int depth) {
    if (depth == 0 || pick(3) == 0) return comparison();
    Sample a = sample(depth - 1);
    const Sample b = sample(depth - 1);
    const std::size_t kind = pick(3);
    for (std::size_t i = 0; i < rows; ++i)
      a.holds[i] = kind == 0 ? !a.holds[i] : kind == 1 ? a.holds[i] && b.holds[i] : a.holds[i] || b.holds[i];
    if (kind == 0) return {json::Object{{"$not", a.filter}}, a.holds};
    return {json::Object{{kind == 1 ? "$and" : "$or", json::Array{a.filter, b.filter}}}, a.holds};
  }

 private:
  Sample comparison() {
    const bool on_number = pick(2) == 0;
    const json::Array& values = on_number ? kNumbers : kTexts;
    const std::size_t null = values.size() - 1;
    const std::size_t x = pick(null);
    const std::size_t y = pick(null);
    const std::size_t op = pick(8);
    Sample made;
    for (std::size_t i = 0; i < rows; ++i) {
      const std::size_t v = on_number ? i % kNumbers.size() : i / kNumbers.size();
      made.holds.push_back(std::array{v == x, v != x, v < x, v != null && v >= x, v == x || v == y, v != x && v != y,
                                      x <= v && v <= y, v == null}
                               .at(op));
    }
    const json::Value operand = op < 4   ? values[x]
                                : op < 7 ? json::Value(json::Array{values[x], values[y]})
                                         : json::Value(true);
    const char* name = std::array{"$eq", "$ne", "$lt", "$gte", "$in", "$nin", "$between", "$null"}.at(op);
    made.filter = json::Object{{on_number ? "true" : "select", json::Object{{name, operand}}}};
    return made;
  }

  std::mt19937 random_{1};
};

TEST_P(Filters, MatchTheRowsThatTwoValuedLogicDoes) {
  catalog::Catalog catalog;
  catalog.put_item(catalog::make_item(
      "object", "order",
      {{.text =
            R"({"name":"order","sharingModel":"public_read","fields":{"true":{"type":"number"},"select":{"type":"text"}}})"}}));
  catalog.put_set(
      "s", std::make_shared<catalog::Set>(catalog::Set{"s", true, {"member_default", {{"order", {.read = true}}}}}));
  const auth::Caller caller(std::make_shared<auth::Principal>(), catalog, {});

  on_fiber([&] {
    Statements setup = fit_table(*catalog.object("order"), {}, GetParam()).steps;
    for (std::size_t i = 0; i < rows; ++i) {
      Param number = model::to_stored(model::Storage::number, kNumbers[i % kNumbers.size()]);
      if (number.type == Param::Type::text) number.type = Param::Type::number;
      setup.push_back(
          {R"(INSERT INTO "order" (id, "true", "select") VALUES ($1, $2, $3))",
           {std::to_string(i), number, model::to_stored(model::Storage::text, kTexts[i / kNumbers.size()])}});
    }
    store.execute(setup);

    for (int round = 0; round < 300; ++round) {
      const Sample wanted = sample(4);
      const plan::Read read = plan::for_list({catalog, caller, {}}, "order",
                                             {.selection = {{"id"}}, .where = api::parse_filter(wanted.filter, {})});
      const store::Rows found = store.execute(render(read, GetParam())).front();
      std::vector<bool> holds(rows);
      for (const store::Row row : found) holds.at(static_cast<std::size_t>(row.integer(0))) = true;
      ASSERT_EQ(holds, wanted.holds) << json::to_string(wanted.filter);
    }
  });
}

INSTANTIATE_TEST_SUITE_P(Stores, Filters, Filters::dialects(), Filters::name_of);

}  // namespace
}  // namespace lockstep::sql
