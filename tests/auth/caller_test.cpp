#include "auth/caller.h"

#include <random>

#include <gtest/gtest.h>

#include "auth/credential.h"
#include "auth/principal_cache.h"
#include "json/parse.h"

namespace lockstep::auth {
namespace {

base::Instant at(std::size_t ms) { return base::Instant(std::chrono::milliseconds(ms)); }

void put_set(catalog::Catalog& catalog, const std::string& id, std::string_view body) {
  model::Issues issues;
  json::Value definition = json::parse(body);
  definition.edit_object().set("name", id);
  catalog.put_set(
      id, std::make_shared<catalog::Set>(catalog::Set{id, true, model::compile_permission_set(definition, issues)}));
}

Caller holder_of(const catalog::Catalog& catalog, const std::vector<std::string>& sets) {
  Principal principal{.expires_at = base::Instant::max()};
  for (const std::string& id : sets) principal.grants.push_back({id});
  return {std::make_shared<Principal>(principal), catalog, at(0)};
}

// The fence rests on this: it checks the database's clock against valid(), and not against each window.
TEST(Caller, HoldsTheSameSetsAtEveryInstantOfItsValidSpan) {
  catalog::Catalog catalog;
  for (const char* id : {"0", "1", "2"}) put_set(catalog, id, "{}");
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    const auto principal = std::make_shared<Principal>(Principal{.expires_at = at(20)});
    for (int i = 0; i < 4; ++i)
      principal->grants.push_back({std::to_string(random() % 3), false, {at(random() % 20), at(random() % 20)}});
    const base::Instant now = at(random() % 20);
    const Caller caller(principal, catalog, now);
    ASSERT_TRUE(caller.valid().contains(now));
    ASSERT_FALSE(caller.valid().contains(principal->expires_at));
    for (std::size_t ms = 0; ms < 20; ++ms) {
      if (caller.valid().contains(at(ms))) {
        ASSERT_EQ(Caller(principal, catalog, at(ms)).sets(), caller.sets()) << round;
      }
    }
  }
}

TEST(Caller, JoinsFieldRulesOverTheSetsThatMentionTheField) {
  catalog::Catalog catalog;
  put_set(catalog, "hides", R"({"fields":{"t.pay":{"readable":false}}})");
  put_set(catalog, "silent", "{}");
  put_set(catalog, "shows", R"({"fields":{"t.pay":{"readable":true}}})");
  EXPECT_TRUE(holder_of(catalog, {"silent"}).rights("t", "pay").editable);
  EXPECT_FALSE(holder_of(catalog, {"hides", "silent"}).rights("t", "pay").readable);
  EXPECT_TRUE(holder_of(catalog, {"hides", "shows"}).rights("t", "pay").readable);
  EXPECT_FALSE(holder_of(catalog, {"hides", "shows"}).rights("t", "pay").editable);
}

TEST(Caller, GetsNoGrantTableFromAPlainWildcardAndNothingPastABrokenRestriction) {
  catalog::Catalog catalog;
  put_set(catalog, "plain", R"({"objects":{"*":{"allowRead":true,"allowCreate":true}}})");
  put_set(catalog, "full", R"({"objects":{"*":{"allowCreate":true,"modifyAllRecords":true}}})");
  put_set(catalog, "misspelt", R"({"fields":{"t.pay":{"readabel":false}}})");
  const model::ObjectSchema& grants = *catalog.object("sys_user_permission_set");
  EXPECT_FALSE(holder_of(catalog, {"plain"}).rights(grants).create);
  EXPECT_FALSE(holder_of(catalog, {"plain"}).rights(grants).read);
  EXPECT_TRUE(holder_of(catalog, {"full"}).rights(grants).create);
  EXPECT_FALSE(holder_of(catalog, {"full", "misspelt"}).rights(grants).create);
}

TEST(PrincipalCache, EvictsByAddressAndByAge) {
  PrincipalCache cache(3);
  const auto put = [&](const char* session, const char* user) {
    cache.put(session, std::make_shared<Principal>(Principal{.session_id = session, .user_id = user}));
  };
  put("a1", "ann");
  put("b1", "bob");
  put("a2", "ann");
  EXPECT_TRUE(cache.find("a1"));
  put("a3", "ann");
  EXPECT_FALSE(cache.find("b1"));
  cache.evict("ann", "a2");
  EXPECT_FALSE(cache.find("a2"));
  EXPECT_TRUE(cache.find("a3"));
  cache.evict("ann", "");
  EXPECT_FALSE(cache.find("a1") || cache.find("a3"));
}

TEST(Credential, TakesOnlyTheSignedFormFromACookie) {
  const std::string token = new_token();
  EXPECT_EQ(Credential::from_token(signed_token(token)).digest, token_digest(token));
  EXPECT_EQ(Credential::from_signed_token(token).digest, "");
  EXPECT_EQ(Credential::from_token(token + ".forged").digest, "");
}

}  // namespace
}  // namespace lockstep::auth
