#include "flow/template.h"

#include <algorithm>
#include <cmath>
#include <string>

#include <fmt/core.h>

#include "base/text.h"
#include "flow/arithmetic.h"

namespace lockstep::flow {
namespace {

// What is between the braces, if the text is one token and nothing else.
std::optional<std::string_view> sole_token(std::string_view text) {
  if (text.size() < 3 || text.front() != '{' || text.find_first_of("{}", 1) != text.size() - 1 || text.back() != '}')
    return std::nullopt;
  return text.substr(1, text.size() - 2);
}

bool is_name_character(char c) { return base::is_alphanumeric(c) || c == '_'; }

bool is_plain_path(std::string_view text) {
  return !text.empty() && !base::is_digit(text.front()) && !base::has_word("true false null", text) &&
         std::ranges::all_of(text, [](char c) { return is_name_character(c) || c == '$' || c == '.'; });
}

// By its look. The filter refuses one that it does not know.
bool is_filter_token(std::string_view name) {
  return std::ranges::all_of(name, is_name_character) &&
         (base::has_word("now today yesterday tomorrow current_user_id current_org_id", name) ||
          name.ends_with("_ago") || name.ends_with("_from_now") || name.ends_with("_start") || name.ends_with("_end"));
}

[[noreturn]] void refuse_unresolved(std::string_view name) {
  throw NodeFailure(fmt::format("The filter's {{{}}} has no value, so the node was not run.", name),
                    NodeFailure::Cause::guard);
}

}  // namespace

std::optional<json::Value> Templates::fill(const json::Value& value) const {
  if (value.is_string()) {
    if (const auto name = sole_token(value.string())) return token(*name);
    return json::Value(fill_text(value.string(), Unresolved::is_empty));
  }
  if (value.is_array()) {
    json::Array filled;
    for (const json::Value& member : value.array()) filled.push_back(fill(member).value_or(nullptr));
    return json::Value(std::move(filled));
  }
  if (!value.is_object()) return std::make_optional<json::Value>(value);
  std::vector<json::Member> filled;
  for (const json::Member& member : value.object()) {
    if (std::optional<json::Value> one = fill(member.value)) filled.push_back({member.key, std::move(*one)});
  }
  return json::Value(json::Object(std::move(filled)));
}

json::Value Templates::fill_filter(const json::Value& filter) const {
  if (const auto name = sole_token(filter.string())) {
    if (std::optional<json::Value> value = token(*name)) return std::move(*value);
    if (!is_filter_token(*name)) refuse_unresolved(*name);
    return filter;
  }
  if (filter.is_string()) return fill_text(filter.string(), Unresolved::fails);
  json::Value filled = filter;
  if (filter.is_array()) {
    for (json::Value& member : filled.edit_array()) member = fill_filter(member);
  }
  for (const auto& [key, written] : filter.object()) {
    json::Value value = fill_filter(written);
    const bool would_be_operators = value.is_object() && written.is_string() && !key.starts_with('$');
    filled.edit_object().set(key, would_be_operators ? json::Object{{"$eq", value}} : std::move(value));
  }
  return filled;
}

std::optional<json::Value> Templates::token(std::string_view text) const {
  text = base::trim(text);
  if (text.starts_with("NOW()") || text.starts_with("TODAY()")) return moved_time(text);
  // The id of a node may hold what would otherwise be an operator.
  if (std::optional<json::Value> found = path(text); found || is_plain_path(text)) return found;
  return calculate(text, [this](std::string_view name) { return path(name); });
}

std::optional<json::Value> Templates::path(std::string_view text) const {
  constexpr std::string_view kUser = "$User.";
  if (!text.starts_with(kUser)) return variables_.at(text);
  const json::Value* value = user_.object().find(text.substr(kUser.size()));
  return value == nullptr ? std::nullopt : std::make_optional<json::Value>(*value);
}

std::optional<json::Value> Templates::moved_time(std::string_view text) const {
  constexpr double kMostDays = 4e6;
  const std::string_view offset = base::trim(text.substr(text.find(')') + 1));
  double days = 0;
  if (!offset.empty()) {
    const std::string_view operand = base::trim(offset.substr(1));
    const bool is_readable =
        (offset.front() == '+' || offset.front() == '-') && (!is_plain_path(operand) || path(operand));
    const auto sum =
        is_readable ? calculate(offset, [this](std::string_view name) { return path(name); }) : std::nullopt;
    days = sum ? as_number(*sum) : std::nan("");
  }
  if (std::isnan(days) || std::abs(days) > kMostDays) return std::nullopt;
  const base::Instant moved = now_ + std::chrono::milliseconds(std::llround(days * 86'400'000));
  if (!base::kYears.contains(moved)) return std::nullopt;
  return json::Value(text.starts_with("NOW") ? base::format_instant(moved) : base::format_date(base::day_of(moved)));
}

std::string Templates::fill_text(std::string_view text, Unresolved unresolved) const {
  std::string filled;
  for (std::size_t open = text.find('{'); open != std::string_view::npos; open = text.find('{')) {
    const std::size_t close = text.find_first_of("{}", open + 1);
    if (close == std::string_view::npos) break;
    if (text[close] == '{' || close == open + 1) {
      filled.append(text.substr(0, close));
      text.remove_prefix(close);
      continue;
    }
    const std::string_view name = text.substr(open + 1, close - open - 1);
    const std::optional<json::Value> value = token(name);
    if (!value && unresolved == Unresolved::fails) refuse_unresolved(name);
    filled.append(text.substr(0, open)).append(value ? as_text(*value) : "");
    text.remove_prefix(close + 1);
    if (filled.size() > kMostValueBytes)
      throw NodeFailure(fmt::format("A template gives over {} MiB.", kMostValueBytes >> 20U),
                        NodeFailure::Cause::guard);
  }
  return filled.append(text);
}

}  // namespace lockstep::flow
