#include "rest/exchange.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/decimal.h"
#include "json/parse.h"
#include "json/write.h"

namespace lockstep::rest {
namespace {

[[noreturn]] void refuse(std::string_view name, std::string_view complaint) {
  throw Error(errors::kInvalidRequest, fmt::format("The parameter '{}' {}.", name, complaint));
}

}  // namespace

void Exchange::allow_only(std::string_view names) const {
  for (const auto& [name, value] : query) {
    if (!base::has_word(names, name)) refuse(name, "is not one that this route takes");
  }
}

void Exchange::refuse_if_match() const {
  if (request.header("if-match")) throw Error(errors::kInvalidRequest, "This route does not take If-Match.");
}

std::string Exchange::text(std::string_view name) const {
  std::optional<std::string> found;
  for (const auto& [key, value] : query) {
    if (key != name) continue;
    if (found && *found != value) refuse(name, "is given more than once");
    if (!base::is_storable(value)) refuse(name, "holds a NUL character or invalid UTF-8");
    found = value;
  }
  return found.value_or("");
}

std::string Exchange::one_of(std::string_view name, std::string_view words) const {
  std::string value = text(name);
  if (!value.empty() && !base::has_word(words, value)) refuse(name, fmt::format("must be one of: {}", words));
  return value;
}

std::optional<std::int64_t> Exchange::count(std::string_view name) const {
  const std::string value = text(name);
  const auto number = base::parse_integer(value);
  if (!value.empty() && number.value_or(-1) < 0) refuse(name, "must be a whole number that is not negative");
  return number;
}

json::Value Exchange::body() const {
  if (base::trim(request.body).empty()) throw Error(errors::kInvalidJson, "The request needs a JSON body.");
  return json::parse(request.body, limits.json_depth);
}

json::Value Exchange::optional_body() const {
  json::Value parsed = base::trim(request.body).empty() ? json::Object() : body();
  if (!parsed.is_object()) throw Error(errors::kInvalidRequest, "The body must be a JSON object.");
  return parsed;
}

std::vector<std::string> Exchange::languages() const {
  std::vector<std::pair<double, std::string>> weighed;
  for (const std::string_view entry : base::split(request.header("accept-language").value_or(""), ',')) {
    const std::vector<std::string_view> parts = base::split(entry, ';');
    const std::string_view tag = base::trim(parts.front());
    const std::string_view weight = parts.size() > 1 ? base::trim(parts[1]) : "q=1";
    const double q =
        base::Decimal::parse(weight.substr(weight.find('=') + 1)).value_or(base::Decimal()).to_double().value_or(0);
    if (!tag.empty() && tag != "*" && q > 0) weighed.emplace_back(-q, tag);
  }
  std::ranges::stable_sort(weighed, {}, &std::pair<double, std::string>::first);
  std::vector<std::string> tags;
  tags.reserve(weighed.size());
  for (auto& [weight, tag] : weighed) tags.push_back(std::move(tag));
  if (tags.empty() && !text("locale").empty()) tags.push_back(text("locale"));
  return tags;
}

const std::string& required_text(const json::Value& body, std::string_view key, ErrorCode refusal) {
  if (!body[key].is_string()) throw Error(refusal, fmt::format("The body needs '{}', as text.", key));
  return body[key].string();
}

std::optional<std::string> optional_text(const json::Value& body, std::string_view key, ErrorCode refusal) {
  if (body[key].is_null()) return std::nullopt;
  if (!json::is_storable(body[key])) throw Error(refusal, fmt::format("'{}' holds a NUL character.", key));
  return required_text(body, key, refusal);
}

http::Response reply(const json::Value& body, int status) { return {status, json::to_string(body)}; }

http::Response wrapped(json::Value data, int status) {
  json::Object body{{"success", true}};
  body.set("data", std::move(data));
  return reply(std::move(body), status);
}

http::Response redirect(int status, std::string_view location) {
  return {.status = status, .content_type = "text/plain", .headers = {{"Location", std::string(location)}}};
}

Error server_fault() { return {errors::kInternal, errors::kInternalMessage}; }

}  // namespace lockstep::rest
