#include "catalog/catalog.h"

#include <map>
#include <random>

#include <fmt/core.h>
#include <gtest/gtest.h>

namespace lockstep::catalog {
namespace {

std::shared_ptr<const LiveItem> pointing_at(const std::string& target) {
  return make_item(
      "object", "note",
      {{.text = fmt::format(
            R"({{"name":"note","sharingModel":"private","fields":{{"about":{{"type":"lookup","reference":"{}"}}}}}})",
            target)}});
}

TEST(SharedMap, EveryCopyStaysAsItWasWhateverIsDoneToTheOthers) {
  std::mt19937 random(1);
  std::vector<std::pair<SharedMap<std::string>, std::map<std::string, std::string>>> versions(1);
  for (int step = 0; step < 400; ++step) {
    auto [map, model] = versions[versions.size() - 1 - random() % std::min<std::size_t>(versions.size(), 3)];
    const std::string key = std::to_string(random() % 60);
    const bool removes = random() % 4 == 0;
    model[key] = fmt::format("{}={}", key, step);
    map.set(key, removes ? nullptr : std::make_shared<std::string>(model[key]));
    if (removes) model.erase(key);
    versions.emplace_back(map, model);
  }
  for (const auto& version : versions) {
    std::map<std::string, std::string> found;
    version.first.for_each([&](const std::string& value) { found[value.substr(0, value.find('='))] = value; });
    ASSERT_EQ(found, version.second);
    for (const auto& [key, value] : version.second) ASSERT_EQ(*version.first.find(key), value);
  }
}

TEST(Catalog, KeepsItsIndexOfReferencesWithEachVersion) {
  Catalog first;
  first.put_item(pointing_at("a"));
  Catalog second = first;
  second.put_item(pointing_at("b"));
  Catalog third = second;
  third.put_item(make_item("object", "note", {}));

  EXPECT_EQ(first.referrers("a").at(0).field->name, "about");
  EXPECT_TRUE(second.referrers("a").empty());
  EXPECT_EQ(second.referrers("b").size(), 1U);
  EXPECT_TRUE(third.referrers("b").empty());
  EXPECT_EQ(third.item("object", "note"), nullptr);
}

TEST(Catalog, TakesABrokenBodyAsAFaultAndLetsNoRowReplaceASystemObject) {
  Catalog catalog;
  catalog.put_item(make_item("object", "note", {{.text = "{not json"}}));
  catalog.put_item(make_item("object", "sys_user", {{.text = "{}"}}));
  EXPECT_EQ(catalog.object("note"), nullptr);
  EXPECT_NE(catalog.item("object", "note")->fault, "");
  EXPECT_NE(catalog.object("sys_user"), nullptr);
}

TEST(Catalog, FindsPositionsThatSwappedNames) {
  Catalog catalog;
  const auto put = [&](const char* id, const char* name) {
    catalog.put_position(id, std::make_shared<Position>(Position{id, name}));
  };
  put("1", "a");
  put("2", "b");
  put("1", "b");
  put("2", "a");
  EXPECT_EQ(catalog.position_named("a")->id, "2");
  EXPECT_EQ(catalog.position_named("b")->id, "1");
}

}  // namespace
}  // namespace lockstep::catalog
