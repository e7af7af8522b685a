#include <span>

#include <gtest/gtest.h>

#include "base/text.h"
#include "store/migrations.h"
#include "store/stores.h"

namespace lockstep::store {
namespace {

class Migrations : public OnBothStores {
 protected:
  // Undoes what the migrations after the first create.
  static sql::Statements back_to_format_1() {
    sql::Statements statements{sql::once("UPDATE lockstep_installation SET format = 1")};
    const std::vector<Migration> all = migrations(GetParam());
    for (const Migration& later : std::span(all).subspan(1)) {
      for (const sql::Statement& step : later.schema) {
        const std::vector<std::string_view> words = base::split(step.text, ' ');
        if (words[0] != "CREATE" || !base::has_word("TABLE DOMAIN FUNCTION", words[1])) continue;
        statements.push_back(sql::once("DROP " + base::join(std::span(words).subspan(1, 2), " ")));
      }
    }
    return statements;
  }

  std::int64_t number(const std::string& select) { return store.execute({sql::once(select)}).front()[0].integer(0); }
};

TEST_P(Migrations, BringTheFirstFormatUpToDateWithItsRows) {
  on_fiber([&] {
    store.execute({sql::once("INSERT INTO sys_user (id, name, email) VALUES ('u', 'Ann', 'ann@example.com')")});
    store.execute(back_to_format_1());
    prepare_schema(*store.driver);

    EXPECT_EQ(number("SELECT format FROM lockstep_installation"), kFormat);
    EXPECT_EQ(number("SELECT count(*) FROM sys_user"), 1);
    const std::int64_t head = number("SELECT position FROM lockstep_head");
    store.execute(
        {sql::once("INSERT INTO sys_metadata_activation (id, metadata_type, name) VALUES ('a', 'action', 'x')")});
    EXPECT_GT(number("SELECT position FROM lockstep_head"), head);
  });
}

INSTANTIATE_TEST_SUITE_P(Stores, Migrations, Migrations::dialects(), Migrations::name_of);

}  // namespace
}  // namespace lockstep::store
