#include "engine/schema/retype.h"

#include <array>

#include <fmt/core.h>

#include "model/fields/conversion.h"
#include "plan/write.h"
#include "sql/modify.h"
#include "sql/writer.h"

namespace lockstep::engine {
namespace {

constexpr std::size_t kPageRows = 1000;

class Retype {
 public:
  Retype(store::Transaction& transaction, const model::ObjectSchema& object, const model::FieldSchema& field,
         const model::SecretKey* secret_key)
      : transaction_(transaction), object_(object), field_(field), secret_key_(secret_key) {}

  // `from` is nothing for a type that someone chose by hand, which is read as text.
  std::optional<Obstacle> run(std::optional<model::Storage> from) {
    transaction_.round({alter("RENAME COLUMN " + sql::quote_name(field_.name) + " TO " + kOld),
                        alter("ADD COLUMN " + sql::column_definition(field_, transaction_.dialect()))});
    sql::Statements round{select_page(from, "")};
    for (store::Rows page = transaction_.round(round).back(); !page.empty() && refused_.size() < sql::kRowsNamed;
         page = transaction_.round(round).back()) {
      round = {convert_page(page, from.value_or(model::Storage::text)),
               select_page(from, page[page.size() - 1].text(0))};
    }
    if (!refused_.empty()) return Obstacle{"fields." + field_.name + ".type", why_not(from), refused_};
    transaction_.round({alter(std::string("DROP COLUMN ") + kOld)});
    return std::nullopt;
  }

 private:
  static constexpr const char* kOld = R"("old values")";  // No field can have this name.

  sql::Statement alter(const std::string& action) const {
    return sql::once(fmt::format("ALTER TABLE {} {}", sql::quote_name(object_.name), action));
  }

  sql::Statement select_page(std::optional<model::Storage> from, const std::string& after) const {
    return {fmt::format("SELECT id, {0} FROM {1} WHERE id > $1 AND {2} IS NOT NULL ORDER BY id LIMIT {3}",
                        from ? kOld : fmt::format("CAST({} AS text)", kOld), sql::quote_name(object_.name), kOld,
                        kPageRows),
            {after},
            false};
  }

  std::optional<model::Cell> convert(std::string_view stored, model::Storage from) const {
    std::optional<model::Cell> converted = model::convert_stored(stored, from, field_);
    if (!converted || !*converted || field_.storage != model::Storage::secret) return converted;
    if (secret_key_ == nullptr) return std::nullopt;
    return secret_key_->seal(**converted, plan::place_of_secret(object_, field_));
  }

  sql::Statement convert_page(const store::Rows& page, model::Storage from) {
    std::vector<std::array<model::Cell, 2>> rows;
    for (const store::Row row : page) {
      if (std::optional<model::Cell> converted = convert(row[1].value(), from)) {
        rows.push_back({row.text(0), std::move(*converted)});
      } else if (refused_.size() < sql::kRowsNamed) {
        refused_.push_back(row.text(0));
      }
    }
    sql::Writer sql(transaction_.dialect());
    const int source = sql.new_source();
    ((sql << "UPDATE ").table(object_, source) << " SET ").name(field_.name) << " = given.c1 FROM ";
    const auto cell = [&](std::size_t row, std::size_t column) -> const model::Cell& { return rows[row].at(column); };
    sql.rows({&object_.id(), &field_}, rows.size(), cell) << " WHERE ";
    // The range keeps the planner from scanning the whole table for each page.
    (sql.column(source, object_.id()) << " = given.c0 AND ").column(source, object_.id()) << " BETWEEN ";
    (sql.bind(page[0].text(0)) << " AND ").bind(page[page.size() - 1].text(0));
    sql::Statement statement = sql.finish();
    statement.is_reusable = false;
    return statement;
  }

  std::string why_not(std::optional<model::Storage> from) const {
    if (from == model::Storage::secret)
      return fmt::format("'{}' holds secrets, which no other type may show.", field_.name);
    if (field_.storage == model::Storage::secret && secret_key_ == nullptr) {
      return fmt::format("The values of '{}' cannot be encrypted: the server has no LOCKSTEP_SECRET_KEY.", field_.name);
    }
    return fmt::format("'{}' holds values that a {} field cannot keep whole.", field_.name, field_.type->name);
  }

  store::Transaction& transaction_;
  const model::ObjectSchema& object_;
  const model::FieldSchema& field_;
  const model::SecretKey* secret_key_;
  std::vector<std::string> refused_;
};

}  // namespace

std::optional<Obstacle> retype_columns(store::Transaction& transaction, const model::ObjectSchema& object,
                                       sql::Table& table, const model::SecretKey* secret_key) {
  const sql::Dialect dialect = transaction.dialect();
  for (const model::FieldSchema& field : object.fields) {
    const auto column = table.columns.find(field.name);
    if (!field.is_stored() || column == table.columns.end()) continue;
    const std::optional<model::Storage> from = sql::storage_of(column->second, dialect);
    if (from == field.storage) continue;
    if (field.role == model::Role::id) return Obstacle{"fields.id", "The column 'id' does not hold text."};

    sql::TableChange first = sql::drop_old_indexes(object, table, dialect, field.name);
    append(first.locks, std::move(first.steps));
    transaction.round(first.locks);
    if (std::optional<Obstacle> obstacle = Retype(transaction, object, field, secret_key).run(from)) return obstacle;
    column->second = sql::plain_column_type(field.storage, dialect);
  }
  return std::nullopt;
}

sql::Statements pass_held_numbers(store::Transaction& transaction, const model::ObjectSchema* before,
                                  const model::ObjectSchema& object, const sql::Table& table, base::Date today) {
  sql::Statements statements;
  for (const model::FieldSchema& field : object.fields) {
    const model::FieldSchema* old = before != nullptr ? before->find(field.name) : nullptr;
    if (field.autonumber_format.empty() || !table.columns.contains(field.name)) continue;
    if (old != nullptr && old->autonumber_format == field.autonumber_format) continue;
    std::string select = "SELECT id, " + sql::quote_name(field.name);
    for (const std::string& source : field.sources)
      select += ", " + (table.columns.contains(source) ? sql::quote_name(source) : "NULL");
    select += fmt::format(" FROM {} WHERE id > $1 ORDER BY id LIMIT {}", sql::quote_name(object.name), kPageRows);

    std::map<std::string, plan::UsedCount> highest;  // By prefix.
    const auto page_after = [&](const std::string& id) { return transaction.round({{select, {id}, false}}).front(); };
    for (store::Rows page = page_after(""); !page.empty(); page = page_after(page[page.size() - 1].text(0))) {
      for (const store::Row row : page) {
        std::size_t column = 2;  // The sources are in the order of their tokens.
        const model::Autonumber format = model::render_autonumber(field.autonumber_format, today,
                                                                  [&](std::string_view) { return row.text(column++); });
        const std::int64_t count = format.count_in(row.text(1)).value_or(0);
        if (count == 0) continue;
        if (plan::UsedCount& known = highest[format.prefix]; known.count < count) known = {{&field, format}, count};
      }
    }
    for (const auto& [prefix, used] : highest) statements.push_back(sql::pass_count(object, used));
  }
  return statements;
}

}  // namespace lockstep::engine
