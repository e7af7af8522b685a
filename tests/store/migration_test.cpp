#include <gtest/gtest.h>

#include "base/error.h"
#include "json/canonical.h"
#include "store/installation_table.h"
#include "store/migrations.h"
#include "store/platform_items.h"
#include "store/stores.h"

namespace lockstep::store {
namespace {

class Migrations : public OnBothStores {
 protected:
  Rows query(const sql::Statement& select) { return store.execute({select}).front(); }
};

TEST_P(Migrations, LeaveANewDatabaseWithTheItemsOfTheLastFormat) {
  on_fiber([&] {
    EXPECT_EQ(query(installation_table::select_format())[0].integer(0), kFormat);
    EXPECT_EQ(query({"SELECT checksum FROM sys_metadata WHERE name = 'member_default'"})[0].text(0),
              json::version_hash(platform_items(kFormat)["permission"].array().front()));
  });
}

TEST_P(Migrations, RefuseAFormatThatTheyDoNotCoverAndLeaveItAsItIs) {
  on_fiber([&] {
    for (const int format : {0, kBaseFormat - 1, kFormat + 1}) {
      store.execute({installation_table::set_format(format)});
      EXPECT_THROW(prepare_schema(*store.driver), Unavailable) << format;
      EXPECT_EQ(query(installation_table::select_format())[0].integer(0), format);
    }
  });
}

INSTANTIATE_TEST_SUITE_P(Stores, Migrations, Migrations::dialects(), Migrations::name_of);

// A migration rewrites an item only if it differs between two formats, so an edit to a released one would reach new
// databases alone.
TEST(PlatformItems, OfTheBaseFormatAreAsReleased) {
  EXPECT_EQ(json::version_hash(platform_items(kBaseFormat)["permission"].array().front()),
            "sha256:7dba7ff2f34ae27c379d680fa5778b80c89815134a77c746542e87666531672f");
}

}  // namespace
}  // namespace lockstep::store
