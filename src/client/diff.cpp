#include "client/diff.h"

#include <algorithm>

#include <fmt/core.h>

#include "json/canonical.h"

namespace lockstep::client {
namespace {

void compare(const std::string& path, const json::Value* before, const json::Value* after, json::Array& found);

void compare_members(const std::string& path, const json::Object& before, const json::Object& after,
                     json::Array& found) {
  const std::string prefix = path.empty() ? "" : path + ".";
  for (const auto& [key, value] : before) compare(prefix + key, &value, after.find(key), found);
  for (const auto& [key, value] : after) {
    if (before.find(key) == nullptr) compare(prefix + key, nullptr, &value, found);
  }
}

// The ends that are alike are set aside, so one inserted element is one difference.
void compare_elements(const std::string& path, const json::Array& before, const json::Array& after,
                      json::Array& found) {
  std::size_t old_end = before.size();
  std::size_t new_end = after.size();
  for (; old_end > 0 && new_end > 0 && json::equivalent(before[old_end - 1], after[new_end - 1]); --old_end) --new_end;
  for (std::size_t i = 0; i < std::max(old_end, new_end); ++i) {
    compare(fmt::format("{}[{}]", path, i), i < old_end ? &before[i] : nullptr, i < new_end ? &after[i] : nullptr,
            found);
  }
}

void compare(const std::string& path, const json::Value* before, const json::Value* after, json::Array& found) {
  const json::Value none = json::Object();
  const json::Value& old_value = before != nullptr ? *before : none;
  const json::Value& new_value = after != nullptr ? *after : none;
  const bool are_both_there = before != nullptr && after != nullptr;
  if (are_both_there && json::equivalent(old_value, new_value)) return;
  // What is added or removed whole is still listed by its keys near the top, so that each field gets a line.
  const bool is_listed = path.find_first_of(".[") == std::string::npos && !(old_value == new_value);
  if (old_value.is_object() && new_value.is_object() && (are_both_there || is_listed))
    return compare_members(path, old_value.object(), new_value.object(), found);
  if (old_value.is_array() && new_value.is_array())
    return compare_elements(path, old_value.array(), new_value.array(), found);
  json::Object difference{{"path", path}};
  if (before != nullptr) difference.set("before", *before);
  if (after != nullptr) difference.set("after", *after);
  found.emplace_back(std::move(difference));
}

}  // namespace

json::Array differences(const json::Value* before, const json::Value* after) {
  json::Array found;
  compare("", before, after, found);
  return found;
}

}  // namespace lockstep::client
