#include "sqlite/functions.h"

#include <cmath>
#include <limits>
#include <memory>

#include "base/decimal_sum.h"
#include "base/text.h"
#include "intl/case.h"
#include "intl/zone.h"

namespace lockstep::sqlite {
namespace {

std::string_view text_of(sqlite3_value* value) {
  const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
  return {text, static_cast<std::size_t>(sqlite3_value_bytes(value))};
}

bool is_null(sqlite3_value* value) { return sqlite3_value_type(value) == SQLITE_NULL; }

void give_text(sqlite3_context* context, std::string_view text) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's own constant.
  sqlite3_result_text64(context, text.data(), text.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
}

void refuse(sqlite3_context* context, int, sqlite3_value** arguments) {
  if (is_null(*arguments)) return;
  const std::string_view reason = text_of(*arguments);
  sqlite3_result_error(context, reason.data(), static_cast<int>(reason.size()));
  sqlite3_result_error_code(context, SQLITE_CONSTRAINT_FUNCTION);
}

void number(sqlite3_context* context, int, sqlite3_value** arguments) {
  if (is_null(*arguments)) return;
  const auto read = read_number(text_of(*arguments));
  if (const auto* integer = std::get_if<std::int64_t>(&read)) return sqlite3_result_int64(context, *integer);
  if (std::isnan(std::get<double>(read))) return sqlite3_result_error_toobig(context);
  sqlite3_result_double(context, std::get<double>(read));
}

void fold(sqlite3_context* context, int, sqlite3_value** arguments) {
  if (!is_null(*arguments)) give_text(context, intl::fold(text_of(*arguments)));
}

// The zone is looked up once for a statement, which keeps it beside its second argument.
void wall_clock(sqlite3_context* context, int, sqlite3_value** arguments) {
  const auto instant = is_null(*arguments) ? std::nullopt : base::parse_instant(text_of(*arguments));
  if (!instant) return;
  const auto* kept = static_cast<const intl::Zone*>(sqlite3_get_auxdata(context, 1));
  const std::optional<intl::Zone> zone = kept != nullptr ? *kept : intl::Zone::named(text_of(arguments[1]));
  if (!zone) return sqlite3_result_error(context, "unknown time zone", -1);
  give_text(context, base::format_instant(zone->wall_clock(*instant)));
  if (kept != nullptr) return;
  sqlite3_set_auxdata(context, 1, std::make_unique<intl::Zone>(*zone).release(),
                      [](void* old) { std::default_delete<intl::Zone>()(static_cast<intl::Zone*>(old)); });
}

// SQLite keeps the slot for each group, zeroed at first, and always calls the final function.
base::DecimalSum** slot_of(sqlite3_context* context) {
  return static_cast<base::DecimalSum**>(sqlite3_aggregate_context(context, sizeof(void*)));
}

void add(sqlite3_context* context, int, sqlite3_value** arguments) {
  const int type = sqlite3_value_type(*arguments);
  const auto addend = type == SQLITE_FLOAT     ? base::Decimal::from_double(sqlite3_value_double(*arguments))
                      : type == SQLITE_INTEGER ? base::Decimal::parse(text_of(*arguments))
                                               : std::nullopt;
  base::DecimalSum** slot = slot_of(context);
  if (slot == nullptr) return sqlite3_result_error_nomem(context);
  if (!addend) return;
  if (*slot == nullptr) *slot = std::make_unique<base::DecimalSum>().release();
  (*slot)->add(*addend);
}

template <base::Decimal (base::DecimalSum::*kResult)() const>
void finish(sqlite3_context* context) {
  base::DecimalSum** slot = slot_of(context);
  const std::unique_ptr<base::DecimalSum> sum(slot != nullptr ? *slot : nullptr);
  if (sum) give_text(context, ((*sum).*kResult)().to_string());
}

}  // namespace

std::variant<std::int64_t, double> read_number(std::string_view text) {
  if (const auto integer = base::parse_integer(text)) return *integer;
  return base::Decimal::parse(text)
      .value_or(base::Decimal())
      .to_double()
      .value_or(std::numeric_limits<double>::quiet_NaN());
}

void add_functions(sqlite3* handle) {
  constexpr int kPure = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
  sqlite3_create_function(handle, "lockstep_refuse", 1, SQLITE_UTF8, nullptr, refuse, nullptr, nullptr);
  sqlite3_create_function(handle, "lockstep_number", 1, kPure, nullptr, number, nullptr, nullptr);
  sqlite3_create_function(handle, "lockstep_fold", 1, kPure, nullptr, fold, nullptr, nullptr);
  sqlite3_create_function(handle, "lockstep_wall_clock", 2, kPure, nullptr, wall_clock, nullptr, nullptr);
  sqlite3_create_function(handle, "lockstep_sum", 1, kPure, nullptr, nullptr, add, finish<&base::DecimalSum::total>);
  sqlite3_create_function(handle, "lockstep_mean", 1, kPure, nullptr, nullptr, add, finish<&base::DecimalSum::mean>);
}

int bind_param(sqlite3_stmt* prepared, int index, const sql::Param& param) {
  if (param.type == sql::Param::Type::null) return sqlite3_bind_null(prepared, index);
  if (param.type == sql::Param::Type::text) {
    return sqlite3_bind_text64(prepared, index, param.text.data(), param.text.size(), SQLITE_STATIC, SQLITE_UTF8);
  }
  const auto number = read_number(param.text);
  if (const auto* integer = std::get_if<std::int64_t>(&number)) return sqlite3_bind_int64(prepared, index, *integer);
  return sqlite3_bind_double(prepared, index, std::get<double>(number));
}

}  // namespace lockstep::sqlite
