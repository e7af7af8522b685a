#include "flow/variables.h"

#include <span>
#include <vector>

#include <fmt/core.h>

#include "base/text.h"

namespace lockstep::flow {
namespace {

// A stored run puts a few levels around its values, and must still be parsed.
constexpr std::size_t kMostValueDepth = 200;

std::size_t bytes_in(const json::Value& value, std::size_t depth) {
  if (depth > kMostValueDepth) return kMostValueBytes + 1;
  std::size_t bytes = sizeof value + value.string().size();
  for (const json::Value& member : value.array()) bytes += bytes_in(member, depth + 1);
  for (const json::Member& member : value.object()) bytes += member.key.size() + bytes_in(member.value, depth + 1);
  return bytes;
}

void require_fit(std::string_view name, const json::Value& value) {
  if (bytes_in(value, 0) <= kMostValueBytes) return;
  throw NodeFailure(fmt::format("The value of '{}' is over {} MiB, or over {} levels deep.", name,
                                kMostValueBytes >> 20U, kMostValueDepth),
                    NodeFailure::Cause::guard);
}

std::optional<json::Value> follow(const json::Value* value, std::span<const std::string_view> steps) {
  for (std::size_t i = 0; i < steps.size() && value != nullptr; ++i) {
    if (!value->is_array()) {
      value = value->object().find(steps[i]);
      continue;
    }
    const json::Array& list = value->array();
    if (steps[i] == "length" && i + 1 == steps.size()) return json::Value(list.size());
    const std::int64_t index = base::parse_integer(steps[i]).value_or(-1);
    value = index >= 0 && index < std::ssize(list) ? &list[static_cast<std::size_t>(index)] : nullptr;
  }
  if (value == nullptr) return std::nullopt;
  return std::make_optional<json::Value>(*value);
}

}  // namespace

void Variables::set(std::string_view name, json::Value value) {
  require_fit(name, value);
  values_.set(name, std::move(value));
}

void Variables::set_output(std::string_view node, std::string_view key, json::Value value) {
  require_fit(key, value);
  if (outputs_.find(node) == nullptr) outputs_.set(node, json::Object());
  outputs_.find(node)->edit_object().set(key, std::move(value));
}

std::optional<json::Value> Variables::at(std::string_view path) const {
  const std::vector<std::string_view> steps = base::split(path, '.');
  const std::span<const std::string_view> rest = std::span(steps).subspan(1);
  std::optional<json::Value> found = follow(values_.find(steps.front()), rest);
  if (found || rest.empty()) return found;
  return follow(outputs_.find(steps.front()), rest);
}

std::optional<json::Value> Variables::field(std::string_view variable, std::string_view name) const {
  if (variable == "vars") return name == "vars" ? std::nullopt : whole(name);
  const json::Value* member = values_[variable].object().find(name);
  return follow(member != nullptr ? member : outputs_[variable].object().find(name), {});
}

std::optional<json::Value> Variables::whole(std::string_view variable) const {
  if (variable == "vars") return json::Value(values_);
  const json::Value* value = values_.find(variable);
  return follow(value != nullptr ? value : outputs_.find(variable), {});
}

}  // namespace lockstep::flow
