#include "sql/aggregate.h"

#include <array>

#include <fmt/core.h>

#include "model/fields/text_order.h"
#include "sql/order_index.h"

namespace lockstep::sql {
namespace {

struct PeriodFormat {
  std::string_view name;
  std::string_view postgres;  // For to_char().
  std::string_view sqlite;
};

// An ISO week belongs to the year of its Thursday.
constexpr auto kPeriods = std::to_array<PeriodFormat>({
    {"day", "YYYY-MM-DD", "date({0})"},
    {"week", R"(IYYY-"W"IW)",
     "strftime('%Y-W', {0}, '-3 days', 'weekday 4') || "
     "printf('%02d', (strftime('%j', {0}, '-3 days', 'weekday 4') + 6) / 7)"},
    {"month", "YYYY-MM", "strftime('%Y-%m', {0})"},
    {"quarter", R"(YYYY-"Q"Q)", "strftime('%Y-Q', {0}) || ((strftime('%m', {0}) + 2) / 3)"},
    {"year", "YYYY", "strftime('%Y', {0})"},
});

// Ends a call, and keeps it to the rows that pass.
Writer& close_call(Writer& sql, const plan::Condition& where, int source) {
  return where.is_always() ? sql << ")" : (sql << ") FILTER (WHERE ").condition(where, source) << ")";
}

Writer& write_count(Writer& sql, Operand operand, const plan::Condition& where, int source) {
  if (operand.field == nullptr) return close_call(sql << "count(*", where, source);
  const std::string value = column_name(operand.source, *operand.field);
  if (operand.id == nullptr) return close_call(sql << "count(" << value, where, source);
  (sql << "count(DISTINCT CASE WHEN " << value << " IS NOT NULL THEN ").column(operand.source, *operand.id);
  return close_call(sql << " END", where, source);
}

// `function` is lockstep_sum or lockstep_mean.
Writer& write_sqlite_call(Writer& sql, std::string_view function, Operand operand, const plan::Condition& where,
                          int source) {
  (sql << function << "(").column(operand.source, *operand.field);
  if (operand.id != nullptr) (sql << ", ").column(operand.source, *operand.id);
  return close_call(sql, where, source);
}

// Null if there is nothing to add.
Writer& write_sum(Writer& sql, Operand operand, const plan::Condition& where, int source) {
  if (!sql.is_postgres()) return write_sqlite_call(sql, "lockstep_sum", operand, where, source);
  const std::string value = column_name(operand.source, *operand.field);
  if (operand.id == nullptr) return close_call(sql << "sum(" << value, where, source);
  // DISTINCT alone would take two records with one value for the same, so each value goes with its id.
  sql << "(SELECT sum(split_part(pair, ' ', 1)::numeric) FROM unnest(array_agg(DISTINCT " << value << " || ' ' || ";
  return close_call(sql.column(operand.source, *operand.id), where, source) << ") AS pair)";
}

}  // namespace

void write_key(Writer& sql, const model::FieldSchema& field, std::string_view granularity, const std::string& zone,
               int source) {
  const bool is_date = field.storage == model::Storage::date;
  const auto* period = std::ranges::find(kPeriods, granularity, &PeriodFormat::name);
  if (period == kPeriods.end()) {
    sql.column(source, field);
  } else if (sql.is_postgres()) {
    (sql << "to_char(").column(source, field);
    // The colon keeps a name such as CET from being read as an abbreviation, which has no summer time.
    sql << (is_date ? "::timestamp"
                    : " AT TIME ZONE " + quote_text(Dialect::postgres, zone == "UTC" ? zone : ":" + zone));
    sql << ", '" << period->postgres << "') COLLATE \"C\"";
  } else {
    std::string time = column_name(source, field);
    if (!is_date && zone != "UTC")
      time = fmt::format("lockstep_wall_clock({}, {})", time, quote_text(Dialect::sqlite, zone));
    sql << fmt::format(fmt::runtime(period->sqlite), time);
  }
}

void write_aggregate(Writer& sql, std::string_view function, Operand operand, const plan::Condition& where,
                     int source) {
  // Where Lockstep may make no function, casts round as lockstep_number() does.
  const std::string number = sql.has_functions() ? "lockstep_number(" : "(";
  const std::string_view number_end = sql.has_functions() ? ")" : ")::float8::text::numeric";
  if (function == "count") {
    write_count(sql, operand, where, source).on_postgres("::numeric");
  } else if (function == "count_distinct") {
    close_call((sql << "count(DISTINCT ").column(operand.source, *operand.field), where, source)
        .on_postgres("::numeric");
  } else if (function == "sum") {
    write_exact_sum(sql << number, operand, where, source);
    sql << number_end;
  } else if (function != "avg") {
    write_collation((sql << function << "(").column(operand.source, *operand.field), *operand.field);
    close_call(sql, where, source);
    // PostgreSQL cannot compare two columns that differ in their collations.
    if (model::is_collated(*operand.field) && sql.has_functions()) sql.on_postgres(" COLLATE \"C\"");
  } else if (sql.is_postgres()) {
    // The quotient has as many decimals as the dividend.
    write_sum(sql << number, operand, where, source) << " * 1." << std::string(30, '0') << " / ";
    write_count(sql, operand, where, source) << number_end;
  } else {
    write_sqlite_call(sql << number, "lockstep_mean", operand, where, source) << ")";
  }
}

void write_exact_sum(Writer& sql, Operand operand, const plan::Condition& where, int source) {
  write_sum(sql << "coalesce(", operand, where, source) << ", 0)";
}

void write_rounding_of_sum(Writer& sql, Operand operand, const plan::Condition& where, int source) {
  write_exact_sum(sql << (sql.is_postgres() ? "abs(" : "lockstep_rounding("), operand, where, source);
  if (sql.is_postgres()) write_aggregate(sql << " - ", "sum", operand, where, source);
  sql << ")";
}

}  // namespace lockstep::sql
