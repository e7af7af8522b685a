#include <array>
#include <bit>
#include <random>

#include <fmt/core.h>

#include "base/decimal.h"
#include "model/platform/system_objects.h"
#include "sql/ddl.h"
#include "store/reader.h"
#include "store/stores.h"

namespace lockstep::store {
namespace {

class Driver : public OnBothStores {};

TEST_P(Driver, GivesBackEveryNumberAndInstantAsItWasWritten) {
  on_fiber([&] {
    sql::Statements statements{sql::once(fmt::format("CREATE TABLE t (i integer, n {}, at {})",
                                                     sql::column_type(model::Storage::number, GetParam()),
                                                     sql::column_type(model::Storage::datetime, GetParam())))};
    std::mt19937_64 random(1);
    for (int i = 0; i < 900; ++i) {
      const auto bits = static_cast<std::int64_t>(random());
      const double inexact = i % 3 == 0 ? std::bit_cast<double>(bits) : static_cast<double>(bits % 100'000'000) / 1000;
      sql::Param number(bits);
      if (i % 3 != 2) number.text = base::Decimal::from_double(inexact).value_or(base::Decimal()).to_string();
      statements.push_back({"INSERT INTO t VALUES ($1, $2, $3)",
                            {i, number, base::Instant(std::chrono::milliseconds(bits % 60'000'000'000'000))}});
    }
    statements.push_back({"SELECT n, at FROM t ORDER BY i"});
    const Rows rows = store.execute(statements).back();
    ASSERT_EQ(rows.size(), 900U);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      EXPECT_EQ(rows[i].text(0), statements[i + 1].params[1].text);
      EXPECT_EQ(rows[i].text(1), statements[i + 1].params[2].text);
    }
  });
}

TEST_P(Driver, HasAColumnOfTheRightTypeForEveryFieldOfASystemObject) {
  on_fiber([&] {
    for (const auto& [name, descriptor] : model::system_objects()) {
      model::Issues issues;
      const auto object = model::compile_object(descriptor.body(), issues, descriptor.traits);
      sql::Table table;
      const Rows described = store.execute({sql::describe_table(name, GetParam())}).front();
      for (const Row row : described) table.columns.emplace(row.text(1), row.text(2));
      for (const sql::Statement& step : sql::fit_table(*object, table, GetParam()).steps) {
        if (step.text.starts_with("SELECT ")) continue;  // It checks the rows ahead of an index, and changes nothing.
        EXPECT_NE(step.text.find(" INDEX "), std::string::npos) << step.text;
      }
    }
  });
}

TEST_P(Driver, AnswersEachMemberOfABatchAlthoughSomeFail) {
  on_fiber([&] {
    Reader reader(*store.driver);
    std::vector<Checked> outcomes(300);
    std::vector<Trace> traces(outcomes.size());
    net::TaskGroup tasks;
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      const sql::Statement statement = i % 50 == 7 ? sql::Statement{fmt::format("SELECT 1 FROM missing_{}", i)}
                                                   : sql::Statement{"SELECT CAST($1 AS integer)", {i}};
      tasks.spawn([&, i, statement] { outcomes[i] = reader.read({statement}, Lane::batch, 0, traces[i]); });
    }
    tasks.wait();
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      ASSERT_TRUE(outcomes[i].page) << i;
      if (i % 50 == 7) {
        EXPECT_EQ(outcomes[i].results.failure.value().kind, Failure::Kind::schema_mismatch);
      } else {
        EXPECT_EQ(outcomes[i].results.rows.at(0)[0].integer(0), static_cast<std::int64_t>(i));
      }
    }
    EXPECT_EQ(outcomes[0].page, outcomes[1].page) << "they share one check";
  });
}

TEST_P(Driver, GivesEachReadByKeyInABatchItsOwnRowOrFailure) {
  const std::vector<std::string> keys{"a", "", "NULL", "{b,c}", "\"\\", " $1 ", "é'", "absent"};
  const auto by_key = [](std::string_view table, const std::string& key, int least) {
    sql::Statement statement{fmt::format("SELECT k, n, NULL FROM {} WHERE k = $1 AND n >= $2", table), {key, least}};
    statement.params[0].postgres_type = "text";
    statement.params[1].postgres_type = "numeric";
    statement.form = sql::Statement::Form::by_key;
    return statement;
  };
  on_fiber([&] {
    for (const char* table : {"one", "two"}) {
      store.execute({sql::once(fmt::format("CREATE TABLE {} (k text PRIMARY KEY, n numeric)", table))});
      for (std::size_t i = 0; i + 1 < keys.size(); ++i)
        store.execute({{fmt::format("INSERT INTO {} VALUES ($1, $2)", table), {keys[i], table[0] == 'o' ? i : 9 - i}}});
    }
    Reader reader(*store.driver);
    std::mt19937 random(1);
    for (int round = 0; round < 30; ++round) {
      const std::array tables{"one", "two", round % 3 == 0 ? "missing" : "one"};
      sql::Statements statements(1 + random() % 40);
      for (sql::Statement& statement : statements) {
        statement = by_key(tables.at(random() % 3), keys[random() % keys.size()], static_cast<int>(random() % 6));
        if (random() % 5 == 0) statement = {"SELECT k, n, NULL FROM two ORDER BY n"};
      }
      std::vector<Checked> outcomes(statements.size());
      std::vector<Trace> traces(statements.size());
      net::TaskGroup tasks;
      for (std::size_t i = 0; i < statements.size(); ++i)
        tasks.spawn([&, i] { outcomes[i] = reader.read({statements[i]}, Lane::batch, 0, traces[i]); });
      tasks.wait();

      for (std::size_t i = 0; i < statements.size(); ++i) {
        Trace trace;
        const Results alone = reader.read({statements[i]}, Lane::alone, 0, trace).results;
        ASSERT_TRUE(outcomes[i].page);
        ASSERT_EQ(outcomes[i].results.failure.has_value(), alone.failure.has_value()) << statements[i].text;
        if (alone.failure) continue;
        const Rows& rows = outcomes[i].results.rows.at(0);
        ASSERT_EQ(rows.size(), alone.rows.at(0).size()) << statements[i].text;
        for (std::size_t cell = 0; cell < 3 * rows.size(); ++cell)
          EXPECT_EQ(rows[cell / 3][cell % 3], alone.rows[0][cell / 3][cell % 3]);
      }
    }
  });
}

TEST_P(Driver, CommitsExactlyTheConcurrentTransactionsThatWereAcknowledged) {
  on_fiber([&] {
    store.execute({sql::once("CREATE TABLE t (i integer)")});
    std::int64_t acknowledged = 0;
    net::TaskGroup tasks;
    for (int i = 0; i < 90; ++i) {
      tasks.spawn([&, i] {
        Trace trace;
        Transaction transaction(*store.driver, {}, trace);
        transaction.round({{"INSERT INTO t VALUES ($1)", {i}}});
        if (i % 3 == 0) return;
        try {
          transaction.commit({{"SELECT lockstep_refuse($1)", {i % 3 == 1 ? sql::Param("no") : sql::Param()}}});
          acknowledged += i;
        } catch (const SqlError& error) {
          EXPECT_EQ(error.failure().detail, "no");
        }
      });
    }
    tasks.wait();
    const Rows stored = store.execute({{"SELECT count(*), sum(i) FROM t"}}).front();
    EXPECT_EQ(stored[0].integer(0), 30);
    EXPECT_EQ(stored[0].integer(1), acknowledged);
  });
}

TEST_P(Driver, KeepsWorkingPastTheBoundOfItsPreparedStatements) {
  on_fiber([&] {
    for (int round = 0; round < 3; ++round) {
      sql::Statements statements;
      for (int i = 0; i < 600; ++i) statements.push_back({fmt::format("SELECT {}", i)});
      EXPECT_EQ(store.execute(statements).back()[0].integer(0), 599);
      Trace trace;
      EXPECT_EQ(Reader(*store.driver).read(statements, Lane::alone, 0, trace).results.rows.size(), 600U);
    }
  });
}

INSTANTIATE_TEST_SUITE_P(Stores, Driver, Driver::dialects(), Driver::name_of);

TEST(LogPage, ProvesNothingUnlessItHoldsTheCursorAndEveryEntryUpToTheHead) {
  const auto later = [](std::vector<Entry> entries, const Cursor& cursor) {
    const LogPage page{{7, "g", "boot"}, {}, std::move(entries)};
    return page.after(cursor) ? static_cast<int>(page.after(cursor)->size()) : -1;
  };
  EXPECT_EQ(later({}, {7, "g", "boot"}), 0);
  EXPECT_EQ(later({{4, "d"}, {5, "e"}, {6, "f"}, {7, "g"}}, {5, "e", "boot"}), 2);
  EXPECT_EQ(later({{5, "e"}, {6, "f"}}, {5, "e", "boot"}), -1) << "a full page";
  EXPECT_EQ(later({{5, "e"}, {7, "g"}}, {5, "e", "boot"}), -1) << "a hole";
  EXPECT_EQ(later({{6, "f"}, {7, "g"}}, {5, "e", "boot"}), -1) << "compacted";
  EXPECT_EQ(later({{6, "f"}, {7, "g"}}, {6, "x", "boot"}), -1) << "another history";
  EXPECT_EQ(later({{7, "g"}}, {7, "x", "boot"}), -1) << "another history of the same length";
  EXPECT_EQ(later({}, {9, "i", "boot"}), -1) << "rewound";
  EXPECT_EQ(later({{7, "g"}}, {7, "g", "earlier"}), -1) << "restarted";
}

}  // namespace
}  // namespace lockstep::store
