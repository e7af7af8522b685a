#include "transfer/conventions.h"

#include <bit>

#include <fmt/core.h>

#include "tabular/row.h"
#include "transfer/names.h"
#include "transfer/numbers.h"

namespace lockstep::transfer {
namespace {

constexpr unsigned kPoint = 0b001;
constexpr unsigned kYearFirst = 0b100;
constexpr unsigned kPairs[] = {0b011, 0b101, 0b110};

bool is_number(const model::FieldSchema& field) { return field.storage == model::Storage::number; }

bool starts_with_year(std::string_view text) {
  return text.size() > 4 && std::ranges::all_of(text.substr(0, 4), base::is_digit);
}

}  // namespace

template <typename Value>
void ConventionSurvey::Evidence::add(const std::array<std::optional<Value>, 3>& readings,
                                     base::FunctionRef<std::string()> describe) {
  Ways fitting = 0;
  for (std::size_t way = 0; way < readings.size(); ++way) fitting |= readings[way] ? 1U << way : 0U;
  if (fitting == 0) return;  // It fails its own row.
  if ((possible & fitting) == 0) {
    if (contradiction.empty()) contradiction = describe();
    return;
  }
  if ((possible & fitting) != possible && contradiction.empty()) witness = describe();
  possible &= fitting;
  for (const Ways pair : kPairs) {
    if ((fitting & pair) != pair || !doubts[pair].empty()) continue;
    if (readings[(pair & 1U) != 0 ? 0 : 1] != readings[(pair & 4U) != 0 ? 2 : 1]) doubts[pair] = describe();
  }
}

std::string_view ConventionSurvey::Evidence::doubt_among(Ways ways) const {
  for (const Ways pair : kPairs) {
    if ((ways & pair) == pair && !doubts[pair].empty()) return doubts[pair];
  }
  return {};
}

ConventionSurvey::ConventionSurvey(const model::ObjectSchema& object, const ReadOptions& options)
    : object_(object), options_(options), evidence_(object.fields.size()) {}

void ConventionSurvey::observe(const model::FieldSchema& field, std::string_view text,
                               base::FunctionRef<std::string()> place) {
  Evidence& evidence = evidence_[static_cast<std::size_t>(&field - object_.fields.data())];
  const auto describe = [&] { return fmt::format("{} at {}", cite(text), place()); };
  if (is_number(field) && !options_.decimal_separator && text.find_first_of(".,") != std::string_view::npos) {
    evidence.add<base::Decimal>({read_number(text, '.'), read_number(text, ','), std::nullopt}, describe);
  } else if (model::holds_dates(field.storage) && !options_.date_order && !starts_with_year(text)) {
    evidence.add<Moment>(
        {read_moment(text, DateOrder::dmy), read_moment(text, DateOrder::mdy), read_moment(text, DateOrder::ymd)},
        describe);
  }
}

std::vector<Convention> ConventionSurvey::settle(bool presumes_point) const {
  Ways for_numbers = 0b111;
  Ways for_dates = 0b111;
  for (std::size_t i = 0; i < evidence_.size(); ++i) {
    (is_number(object_.fields[i]) ? for_numbers : for_dates) &= evidence_[i].possible;
  }
  std::vector<Convention> conventions(evidence_.size());
  for (std::size_t i = 0; i < evidence_.size(); ++i) {
    if (is_number(object_.fields[i])) {
      const char shown = choose(i, for_numbers, presumes_point) == 0 ? '.' : ',';
      conventions[i].decimal_separator = options_.decimal_separator.value_or(shown);
    } else if (model::holds_dates(object_.fields[i].storage)) {
      conventions[i].date_order = options_.date_order.value_or(static_cast<DateOrder>(choose(i, for_dates, false)));
    }
  }
  return conventions;
}

// `in_file` are the ways that fit every column of this kind.
std::size_t ConventionSurvey::choose(std::size_t index, Ways in_file, bool presumes_point) const {
  const model::FieldSchema& field = object_.fields[index];
  const Evidence& evidence = evidence_[index];
  const std::string_view remedy =
      is_number(field) ? "Set `decimalSeparator` to `.` or `,`." : "Set `dateOrder` to dmy, mdy or ymd.";
  if (!evidence.contradiction.empty()) {
    tabular::refuse(fmt::format("The column for '{}' mixes two spellings: {} and {}. {}", field.name, evidence.witness,
                                evidence.contradiction, remedy));
  }
  Ways ways = evidence.possible;
  if (!evidence.doubt_among(ways).empty()) {
    // Where the protocol presumes a point and another column has commas, either choice could be a misreading.
    const Ways narrowed = presumes_point ? in_file & kPoint : in_file;
    if (narrowed != 0) ways = narrowed;
  }
  if (const std::string_view doubt = evidence.doubt_among(ways); !doubt.empty()) {
    tabular::refuse(fmt::format("In the column for '{}', {} can be read in two ways. {}", field.name, doubt, remedy));
  }
  // Nearly every date with a short year also reads with that year first, so one mistyped day would settle on this.
  if (ways == kYearFirst && !evidence.witness.empty()) {
    tabular::refuse(fmt::format("In the column for '{}', {} is a date only if its first number is the year. {}",
                                field.name, evidence.witness, remedy));
  }
  return static_cast<std::size_t>(std::countr_zero(ways));
}

}  // namespace lockstep::transfer
