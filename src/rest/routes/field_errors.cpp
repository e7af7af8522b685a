#include "rest/routes/field_errors.h"

#include <fmt/core.h>

#include "api/refusal.h"
#include "json/keys.h"

namespace lockstep::rest {

json::Value body_with(const Exchange& x, std::string_view keys) {
  json::Value body = base::trim(x.request.body).empty() ? json::Object() : x.body();
  if (!body.is_object()) throw api::validation_failed("body", "The body must be a JSON object.");
  if (const json::Member* unknown = keys == "*" ? nullptr : json::unknown_member(body, keys))
    throw api::validation_failed(unknown->key,
                                 fmt::format("The body has no key '{}'. It takes: {}.", unknown->key, keys));
  return body;
}

const json::Object& object_field(const json::Value& body, std::string_view key) {
  if (!body[key].is_null() && !body[key].is_object())
    throw api::validation_failed(key, fmt::format("'{}' must be an object.", key));
  return body[key].object();
}

std::string text_field(const json::Value& body, std::string_view key) {
  if (!body[key].is_null() && (!body[key].is_string() || !json::is_storable(body[key])))
    throw api::validation_failed(key, fmt::format("'{}' must be text, without a NUL character.", key));
  return body[key].string();
}

std::string word_parameter(const Exchange& x, std::string_view name, std::string_view words) {
  std::string value = x.text(name);
  if (!value.empty() && !base::has_word(words, value))
    throw api::validation_failed(name, fmt::format("'{}' must be one of: {}.", name, words));
  return value;
}

std::int64_t limit_parameter(const Exchange& x, std::int64_t usual, std::int64_t most) {
  const std::int64_t limit = x.text("limit").empty() ? usual : base::parse_integer(x.text("limit")).value_or(0);
  if (limit < 1) throw api::validation_failed("limit", "'limit' must be a whole number, from 1 on.");
  return std::min(limit, most);
}

}  // namespace lockstep::rest
