#include <filesystem>
#include <stdexcept>

#include <fmt/core.h>
#include <sqlite3.h>

#include "base/decimal.h"
#include "copy/link.h"
#include "sqlite/functions.h"

namespace lockstep::copy {
namespace {

void add_cell(store::Rows& rows, sqlite3_stmt* prepared, int column) {
  const int type = sqlite3_column_type(prepared, column);
  if (type == SQLITE_NULL) return rows.add(std::nullopt);
  if (type == SQLITE_BLOB) return rows.add(kNoText);
  if (type == SQLITE_FLOAT) {
    const auto number = base::Decimal::from_double(sqlite3_column_double(prepared, column));
    return rows.add(number ? number->to_string() : std::string(kNoText));
  }
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(prepared, column));
  rows.add(std::string_view(text, static_cast<std::size_t>(sqlite3_column_bytes(prepared, column))));
}

class SqliteLink final : public Link {
 public:
  SqliteLink(const std::string& path, std::string name) : name_(std::move(name)) {
    sqlite3* handle = nullptr;
    // The absolute path cannot be taken for a URI. A connection that is read-only would leave -wal and -shm behind.
    const int code = sqlite3_open_v2(std::filesystem::absolute(path).c_str(), &handle,
                                     SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    handle_.reset(handle);
    if (code != SQLITE_OK) throw std::runtime_error(fmt::format("cannot use {}: {}", name_, sqlite3_errstr(code)));
    sqlite3_db_config(handle, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
    sqlite3_busy_timeout(handle, 60'000);
    sqlite::add_functions(handle);
  }

  sql::Dialect dialect() const override { return sql::Dialect::sqlite; }
  const std::string& name() const override { return name_; }

  store::Results attempt(const sql::Statements& statements) override {
    store::Results results;
    for (const sql::Statement& statement : statements) {
      if (!execute(statement, results, nullptr)) break;
    }
    return results;
  }

  void scan(const sql::Statement& select, Take take) override {
    store::Results results;
    execute(select, results, &take);
    require(results);
    take(results.rows.front());
  }

 private:
  // Adds its rows, less the full batches that `take` got, or its failure.
  bool execute(const sql::Statement& statement, store::Results& results, const Take* take) {
    int code = prepare(statement.text);
    sqlite3_stmt* prepared = last_.get();
    int index = 0;
    for (const sql::Param& param : statement.params) {
      if (code == SQLITE_OK) code = sqlite::bind_param(prepared, ++index, param);
    }
    if (code == SQLITE_OK) code = sqlite3_step(prepared);
    const int width = sqlite3_column_count(prepared);
    store::Rows rows(static_cast<std::size_t>(width));
    for (; code == SQLITE_ROW; code = sqlite3_step(prepared)) {
      for (int column = 0; column < width; ++column) add_cell(rows, prepared, column);
      if (take == nullptr || !rows.is_full_batch()) continue;
      (*take)(rows);
      rows.clear();
    }
    if (code == SQLITE_DONE) {
      results.rows.push_back(std::move(rows));
    } else {
      using Kind = store::Failure::Kind;
      const Kind kind = code == SQLITE_FULL || code == SQLITE_IOERR ? Kind::unavailable : Kind::other;
      results.failure = store::Failure{kind, sqlite3_errmsg(handle_.get()), results.rows.size()};
    }
    sqlite3_reset(prepared);
    return code == SQLITE_DONE;
  }

  // A table's rows are all inserted by one text, so keeping the last is enough.
  int prepare(const std::string& text) {
    if (last_ && text == last_text_) return SQLITE_OK;
    last_.reset();
    sqlite3_stmt* prepared = nullptr;
    const int code = sqlite3_prepare_v2(handle_.get(), text.c_str(), -1, &prepared, nullptr);
    last_.reset(prepared);
    last_text_ = text;
    return code;
  }

  const std::string name_;
  std::unique_ptr<sqlite3, decltype(&sqlite3_close_v2)> handle_{nullptr, sqlite3_close_v2};
  std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> last_{nullptr, sqlite3_finalize};
  std::string last_text_;
};

}  // namespace

std::unique_ptr<Link> open_sqlite(const std::string& path, std::string name) {
  return std::make_unique<SqliteLink>(path, std::move(name));
}

}  // namespace lockstep::copy
