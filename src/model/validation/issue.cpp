#include "model/validation/issue.h"

#include <fmt/core.h>

#include "base/text.h"

namespace lockstep::model {

json::Array to_json(const Issues& issues) {
  json::Array list;
  for (const Issue& issue : issues) {
    json::Object entry{{"path", issue.path}, {"message", issue.message}, {issue.is_rule ? "rule" : "code", issue.code}};
    if (issue.is_rule) entry.set("severity", "error");
    list.emplace_back(std::move(entry));
  }
  return list;
}

std::string summarize(const Issues& issues) {
  std::vector<std::string> lines;
  for (const Issue& issue : issues)
    lines.push_back(issue.path.empty() ? issue.message : issue.path + ": " + issue.message);
  return base::join(lines, " ");
}

DefinitionReader::DefinitionReader(const json::Value& value, std::string path, Issues& issues)
    : value_(value), path_(std::move(path)), issues_(issues) {
  if (!value.is_null() && !value.is_object()) fail("", "invalid_type", "Expected an object.");
}

void DefinitionReader::require(std::string_view key) const {
  if (!has(key)) fail(key, "invalid_type", "This key is required.");
}

void DefinitionReader::allow_only(std::string_view keys) const {
  for (const json::Member& member : members()) {
    if (!base::has_word(keys, member.key)) fail("", "unrecognized_keys", fmt::format("Unknown key '{}'.", member.key));
  }
}

bool DefinitionReader::flag(std::string_view key, bool fallback) const {
  expect(key, value_[key].is_bool(), "true or false");
  return has(key) ? value_[key].is_true() : fallback;
}

std::string DefinitionReader::text(std::string_view key) const {
  expect(key, value_[key].is_string(), "a string");
  return value_[key].string();
}

std::string DefinitionReader::one_of(std::string_view key, std::string_view words) const {
  if (base::has_word(words, value_[key].string())) return value_[key].string();
  if (has(key)) fail(key, "invalid_value", fmt::format("Expected one of: {}.", words));
  return "";
}

std::optional<std::int64_t> DefinitionReader::count(std::string_view key) const {
  const auto number = value_[key].integer();
  expect(key, number && *number >= 0, "a whole number that is not negative");
  return number;
}

std::vector<std::string> DefinitionReader::texts(std::string_view key) const {
  std::vector<std::string> strings = json::strings_in(value_[key]);
  expect(key, value_[key].is_array() && strings.size() == value_[key].array().size(), "a list of strings");
  return strings;
}

DefinitionReader DefinitionReader::child(std::string_view key) const { return {value_[key], path_of(key), issues_}; }

std::vector<DefinitionReader> DefinitionReader::children(std::string_view key) const {
  expect(key, value_[key].is_array(), "a list");
  std::vector<DefinitionReader> readers;
  for (const json::Value& element : value_[key].array()) {
    readers.emplace_back(element, fmt::format("{}.{}", path_of(key), readers.size()), issues_);
  }
  return readers;
}

void DefinitionReader::fail(std::string_view key, std::string_view code, std::string message) const {
  issues_.push_back({path_of(key), std::string(code), std::move(message)});
}

void DefinitionReader::break_rule(std::string path, std::string_view rule, std::string message) const {
  issues_.push_back({std::move(path), std::string(rule), std::move(message), true});
}

std::string DefinitionReader::path_of(std::string_view key) const {
  return fmt::format("{}{}{}", path_, path_.empty() || key.empty() ? "" : ".", key);
}

void DefinitionReader::expect(std::string_view key, bool holds, std::string_view what) const {
  if (has(key) && !holds) fail(key, "invalid_type", fmt::format("Expected {}.", what));
}

}  // namespace lockstep::model
