#include "transfer/cell_reader.h"

#include <fmt/core.h>

#include "base/error.h"
#include "json/write.h"
#include "transfer/numbers.h"

namespace lockstep::transfer {
namespace {

using model::Storage;
using Result = std::optional<json::Value>;

Result read_boolean(std::string_view text) {
  constexpr std::string_view kTrue[] = {"true", "t", "yes", "y", "1", "on", "是", "对", "✓", "√"};
  constexpr std::string_view kFalse[] = {"false", "f", "no", "n", "0", "off", "否", "错", "✗", "×"};
  const std::string word = base::lower(text);
  if (base::contains(kTrue, word)) return json::Value(true);
  return base::contains(kFalse, word) ? Result(json::Value(false)) : std::nullopt;
}

bool is_structure(const json::Value& value) { return value.is_array() || value.is_object(); }

struct Complaint {
  std::string_view code;
  std::string_view wanted;
};

Complaint complaint_for(const model::FieldSchema& field, const tabular::Cell& cell) {
  if (!field.options.empty() && !cell.value.is_object()) return {"invalid_option", "the value or label of one option"};
  switch (field.storage) {
    case Storage::number:
      return {"invalid_number", "a number"};
    case Storage::boolean:
      return {"invalid_boolean", "true or false"};
    case Storage::date:
    case Storage::datetime:
      return {"invalid_date", "a real date, such as 2024-03-01"};
    case Storage::time:
      return {"invalid_time", "a time of day, such as 09:30"};
    case Storage::list:
      return {"invalid_type", "a list of strings"};
    case Storage::json:
      return {"invalid_type", "JSON"};
    default:
      return {"invalid_type", "text"};
  }
}

}  // namespace

std::vector<std::string_view> split_list(std::string_view text) {
  constexpr std::string_view kIdeographicComma = "、";
  std::vector<std::string_view> parts;
  for (std::size_t start = 0, at = 0; start <= text.size(); ++at) {
    const bool is_wide = text.substr(at).starts_with(kIdeographicComma);
    if (at < text.size() && !is_wide && !base::contains(std::string_view(",;\r\n"), text[at])) continue;
    const std::string_view part = tabular::trim(text.substr(start, at - start));
    if (!part.empty()) parts.push_back(part);
    if (is_wide) at += kIdeographicComma.size() - 1;
    start = at + 1;
  }
  return parts;
}

CellReader::CellReader(const model::FieldSchema& field, Convention convention, Context context)
    : field_(field), convention_(convention), context_(std::move(context)), options_(field.options) {}

Result CellReader::read(MappingEntry& entry) const {
  tabular::Cell& cell = entry.cell;
  if (cell.is_error) return std::nullopt;
  if (field_.storage == Storage::json) return read_structure(entry);
  if (field_.storage == Storage::list) return read_list(cell);
  if (is_structure(cell.value)) return std::nullopt;

  const Convention convention = entry.is_from_mapping ? Convention{} : convention_;
  const std::string_view text = cell.text();
  switch (field_.storage) {
    case Storage::number: {
      const auto number = cell.value.is_number() ? base::Decimal::parse(cell.value.number_text())
                                                 : read_number(text, convention.decimal_separator);
      return number ? Result(json::Number{number->to_string()}) : std::nullopt;
    }
    case Storage::boolean:
      return read_boolean(text);
    case Storage::date:
    case Storage::datetime:
      if (entry.is_from_mapping && read_moment(text, DateOrder::dmy) != read_moment(text, DateOrder::ymd)) break;
      return cell.value.is_string() ? read_date(text, convention.date_order) : std::nullopt;
    case Storage::time: {
      const auto time = read_time(text);
      return time ? Result(base::format_time(*time)) : std::nullopt;
    }
    default:
      if (!field_.options.empty()) return read_option(text);
      return cell.value.is_string() ? std::move(cell.value) : json::Value(text);
  }
  return std::nullopt;
}

Result CellReader::read_option(std::string_view text) const {
  if (field_.options.empty()) return json::Value(text);
  const std::vector<std::size_t>& found = options_.find(text);
  return found.size() == 1 ? Result(field_.options[found.front()].value) : std::nullopt;
}

Result CellReader::read_list(const tabular::Cell& cell) const {
  if (cell.value.is_object()) return std::nullopt;
  const Result parsed = cell.text().starts_with('[') ? parse(cell.text()) : std::nullopt;
  const json::Value& given = parsed ? *parsed : cell.value;
  if (!parsed && cell.text().starts_with("[\"")) return std::nullopt;

  std::vector<std::string_view> texts = given.is_array() ? std::vector<std::string_view>() : split_list(cell.text());
  for (const json::Value& member : given.array()) {
    if (!member.is_string() && !member.is_number()) return std::nullopt;
    texts.emplace_back(member.is_string() ? member.string() : member.number_text());
  }
  json::Array members;
  for (const std::string_view text : texts) {
    Result member = read_option(text);
    if (!member) return std::nullopt;
    members.push_back(std::move(*member));
  }
  return json::Value(std::move(members));
}

Result CellReader::read_structure(MappingEntry& entry) const {
  const bool is_value = field_.type->name == "json" && (context_.is_json || entry.is_from_mapping);
  if (is_value || !entry.cell.value.is_string()) return std::move(entry.cell.value);
  return parse(entry.cell.text());
}

Result CellReader::read_date(std::string_view text, DateOrder order) const {
  const auto moment = read_moment(text, order);
  if (!moment) return std::nullopt;
  if (field_.storage == Storage::date) return json::Value(base::format_date(moment->day));
  const base::Instant clock = moment->day + moment->time;
  const base::Instant instant = moment->offset ? clock - *moment->offset : context_.zone.instant_at(clock);
  // An offset can carry the first or the last day out of the years that a write takes.
  return base::kYears.contains(instant) ? Result(base::format_instant(instant)) : std::nullopt;
}

Result CellReader::parse(std::string_view text) const {
  try {
    return json::parse(text, context_.json_depth);
  } catch (const Error&) {
    return std::nullopt;
  }
}

RowFault CellReader::fault_of(const MappingEntry& entry) const {
  const tabular::Cell& cell = entry.cell;
  const auto [code, wanted] = complaint_for(field_, cell);
  std::string message = fmt::format("{} must be {}", field_.label, wanted);
  if (cell.is_error) {
    message = fmt::format("{} has no value: the workbook holds {}", field_.label, cell.text());
  } else if (field_.storage != Storage::secret) {
    message += ", not " + cite(is_structure(cell.value) ? json::to_string(cell.value) : cell.text());
  }
  return {std::string(code), field_.name, message + "."};
}

}  // namespace lockstep::transfer
