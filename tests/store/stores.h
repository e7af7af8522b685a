#pragma once

#include <cstdlib>
#include <filesystem>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

#include <gtest/gtest.h>

#include "base/crypto.h"
#include "net/loop.h"
#include "postgres/driver.h"
#include "sqlite/driver.h"
#include "store/schema.h"
#include "store/transaction.h"

namespace lockstep::store {

inline std::string postgres_url() {
  const char* url = std::getenv("LOCKSTEP_TEST_POSTGRES");  // NOLINT(concurrency-mt-unsafe): nothing sets variables.
  if (url == nullptr) throw std::runtime_error("set LOCKSTEP_TEST_POSTGRES to a database's URL, or run scripts/test");
  return url;
}

// A new, prepared database: a temporary file, or a schema of the server at LOCKSTEP_TEST_POSTGRES.
class TestStore {
 public:
  explicit TestStore(sql::Dialect dialect) {
    loop.run([&] {
      driver = dialect == sql::Dialect::sqlite ? open_file() : open_schema();
      prepare_schema(*driver);
    });
  }

  TestStore(const TestStore&) = delete;
  TestStore& operator=(const TestStore&) = delete;

  ~TestStore() {
    loop.run([&] { driver.reset(); });
    std::filesystem::remove_all(folder_);
  }

  // Commits the statements. Call it on the loop.
  std::vector<Rows> execute(const sql::Statements& statements) const {
    Trace trace;
    return Transaction(*driver, {Lock::exclusive}, trace).commit(statements);
  }

  net::Loop loop;
  std::unique_ptr<Driver> driver;

 private:
  std::unique_ptr<Driver> open_file() const {
    std::filesystem::create_directory(folder_);
    return sqlite::open(folder_ / "test.db", {});
  }

  std::unique_ptr<Driver> open_schema() {
    driver = postgres::open(postgres_url(), {});
    execute({sql::once("CREATE SCHEMA " + name_)});
    return postgres::open(postgres_url() + "?options=-csearch_path%3D" + name_, {});
  }

  const std::string name_ = "test_" + base::hex(base::random_text(6));
  const std::filesystem::path folder_ = std::filesystem::temp_directory_path() / name_;
};

// Its tests run once on each store.
class OnBothStores : public testing::TestWithParam<sql::Dialect> {
 public:
  static auto dialects() { return testing::Values(sql::Dialect::sqlite, sql::Dialect::postgres); }
  static std::string name_of(const testing::TestParamInfo<sql::Dialect>& info) {
    return info.param == sql::Dialect::sqlite ? "sqlite" : "postgres";
  }

 protected:
  void on_fiber(const std::function<void()>& body) { store.loop.run(body); }

  TestStore store{GetParam()};
};

}  // namespace lockstep::store
