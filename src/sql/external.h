#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "plan/write.h"
#include "sql/writer.h"

// SQL for tables that someone else keeps. Every object here must have one.
namespace lockstep::sql {

// For a statement or a transaction that would span two databases.
inline constexpr ErrorCode kCrossDatasource{400, "CROSS_DATASOURCE"};

// A subquery that looks like a table of Lockstep's own: a column for each stored field, of that field's type. Its
// further column kOwnKey is the id as the table has it.
inline constexpr std::string_view kOwnKey = R"("own key")";
std::string external_rows(const model::ObjectSchema& object, Dialect dialect);

// On PostgreSQL a datetime is cut to the millisecond, as it is served. This further column has it whole, for its index.
std::string own_instant(const model::ObjectSchema& object, const model::FieldSchema& field);

// Writes a test, and an AND, that lets the index on `key` find these ids. It passes at least their rows.
void write_key_test(Writer& sql, const model::ObjectSchema& object, std::string_view key,
                    const std::vector<std::string>& ids);

// The first two return every stored field. A column that an insert has no value for gets the table's default.
Statement insert_external(const plan::Write& write, Dialect dialect);
Statement update_external(const plan::Write& write, Dialect dialect);
Statement delete_external(const model::ObjectSchema& object, const std::vector<std::string>& ids, Dialect dialect);

}  // namespace lockstep::sql
