#include "api/refusal.h"

#include <fmt/core.h>

#include "base/text.h"

namespace lockstep::api {

json::Object details_of(const Error& error) {
  const auto* refusal = dynamic_cast<const Refusal*>(&error);
  return refusal != nullptr ? refusal->details() : json::Object();
}

Refusal invalid_field(std::string_view field, std::string_view complaint) {
  return {errors::kInvalidField, fmt::format("'{}' {}.", field, complaint), {{"field", field}}};
}

Refusal validation_failed(const model::Problems& problems) {
  json::Array entries;
  std::vector<std::string_view> messages;
  for (const model::Problem& problem : problems) {
    json::Object entry{{"field", problem.field->name},
                       {"code", problem.code},
                       {"message", problem.message},
                       {"label", problem.field->label}};
    for (const auto& [key, value] : problem.facts) entry.set(key, value);
    entries.emplace_back(std::move(entry));
    messages.emplace_back(problem.message);
  }
  return {errors::kValidationFailed, base::join(messages, " "), {{"fields", std::move(entries)}}};
}

Refusal validation_failed(std::string_view key, const std::string& message) {
  const json::Object entry{{"field", key}, {"code", "invalid_type"}, {"message", message}};
  return {errors::kValidationFailed, message, {{"fields", json::Array{entry}}}};
}

}  // namespace lockstep::api
