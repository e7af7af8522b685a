#include "sql/aggregate.h"

#include <array>

#include <fmt/core.h>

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

// `opening` ends in a parenthesis, or in DISTINCT.
Writer& write_call(Writer& sql, std::string_view opening, Operand operand, const plan::Condition& where, int source) {
  sql << opening;
  (operand.field != nullptr ? sql.column(operand.source, *operand.field) : sql << "*") << ")";
  return where.is_always() ? sql : (sql << " FILTER (WHERE ").condition(where, source) << ")";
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
  if (function.starts_with("count")) {
    write_call(sql, function == "count" ? "count(" : "count(DISTINCT ", operand, where, source)
        .on_postgres("::numeric");
  } else if (function == "sum") {
    write_exact_sum(sql << number, operand, where, source);
    sql << number_end;
  } else if (function != "avg") {
    write_call(sql, fmt::format("{}(", function), operand, where, source);
  } else if (sql.is_postgres()) {
    // The quotient has as many decimals as the dividend.
    write_call(sql, number + "sum(", operand, where, source) << " * 1." << std::string(30, '0') << " / ";
    write_call(sql, "count(", operand, where, source) << number_end;
  } else {
    write_call(sql, "lockstep_number(lockstep_mean(", operand, where, source) << ")";
  }
}

void write_exact_sum(Writer& sql, Operand operand, const plan::Condition& where, int source) {
  write_call(sql, sql.is_postgres() ? "coalesce(sum(" : "coalesce(lockstep_sum(", operand, where, source) << ", 0)";
}

}  // namespace lockstep::sql
