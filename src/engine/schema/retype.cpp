#include "engine/schema/retype.h"

#include <map>

#include <fmt/core.h>

#include "base/text.h"
#include "model/fields/conversion.h"
#include "plan/write.h"
#include "sql/modify.h"
#include "sql/retype.h"
#include "store/column_list.h"

namespace lockstep::engine {
namespace {

// How the rows of sql::select_old_values() and sql::select_held_numbers() begin.
constexpr store::ColumnList kPage{"id, value"};

std::string last_id(const store::Rows& page) { return page[page.size() - 1].text(kPage["id"]); }

// SQLite itself refuses to drop a column that anything depends on.
std::optional<Obstacle> made_by_hand(store::Transaction& transaction, const model::ObjectSchema& object,
                                     const model::FieldSchema& field) {
  if (transaction.dialect() != sql::Dialect::postgres || field.role != model::Role::none) return std::nullopt;
  const store::Rows found = transaction.round({sql::select_made_by_hand(object, field)}).front();
  if (found.empty()) return std::nullopt;
  std::vector<std::string> parts;
  for (const store::Row row : found) parts.push_back(row.text(0));
  return Obstacle{"fields." + field.name + ".type",
                  fmt::format("'{}' gets a new column, and what was made by hand on the old one would be lost: {}. "
                              "Drop that first, and make it again afterwards.",
                              field.name, base::join(parts, ", "))};
}

class Retype {
 public:
  Retype(store::Transaction& transaction, const model::ObjectSchema& object, const model::FieldSchema& field,
         const model::SecretKey* secret_key)
      : transaction_(transaction), object_(object), field_(field), secret_key_(secret_key) {}

  // `from` is nothing for a type that someone chose by hand, which is read as text.
  std::optional<Obstacle> run(std::optional<model::Storage> from) {
    transaction_.round(sql::set_column_aside(object_, field_, transaction_.dialect()));
    sql::Statements round{sql::select_old_values(object_, from, "")};
    for (store::Rows page = transaction_.round(round).back(); !page.empty() && refused_.size() < sql::kRowsNamed;
         page = transaction_.round(round).back()) {
      round = {convert_page(page, from.value_or(model::Storage::text)),
               sql::select_old_values(object_, from, last_id(page))};
    }
    if (!refused_.empty()) return Obstacle{"fields." + field_.name + ".type", why_not(from), refused_};
    transaction_.round({sql::drop_old_values(object_)});
    return std::nullopt;
  }

 private:
  std::optional<model::Cell> convert(std::string_view stored, model::Storage from) const {
    std::optional<model::Cell> converted = model::convert_stored(stored, from, field_);
    if (!converted || !*converted || field_.storage != model::Storage::secret) return converted;
    if (secret_key_ == nullptr) return std::nullopt;
    return secret_key_->seal(**converted, plan::place_of_secret(object_, field_));
  }

  sql::Statement convert_page(const store::Rows& page, model::Storage from) {
    sql::ConvertedValues rows;
    for (const store::Row row : page) {
      if (std::optional<model::Cell> converted = convert(row[kPage["value"]].value(), from)) {
        rows.push_back({row.text(kPage["id"]), std::move(*converted)});
      } else if (refused_.size() < sql::kRowsNamed) {
        refused_.push_back(row.text(kPage["id"]));
      }
    }
    return sql::write_converted(object_, field_, rows, page[0].text(kPage["id"]), last_id(page),
                                transaction_.dialect());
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
    if (std::optional<Obstacle> obstacle = made_by_hand(transaction, object, field)) return obstacle;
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
    std::map<std::string, plan::UsedCount> highest;  // By prefix.
    const auto page_after = [&](const std::string& id) {
      return transaction.round({sql::select_held_numbers(object, field, table, id)}).front();
    };
    for (store::Rows page = page_after(""); !page.empty(); page = page_after(last_id(page))) {
      for (const store::Row row : page) {
        std::size_t column = kPage["value"] + 1;  // The sources follow, in the order of their tokens.
        const model::Autonumber format = model::render_autonumber(field.autonumber_format, today,
                                                                  [&](std::string_view) { return row.text(column++); });
        const std::int64_t count = format.count_in(row.text(kPage["value"])).value_or(0);
        if (count == 0) continue;
        if (plan::UsedCount& known = highest[format.prefix]; known.count < count) known = {{&field, format}, count};
      }
    }
    for (const auto& [prefix, used] : highest) statements.push_back(sql::pass_count(object, used));
  }
  return statements;
}

}  // namespace lockstep::engine
