#include "engine/records/script_api.h"

#include <fmt/core.h>

namespace lockstep::engine {

json::Value call_api(UnitOfWork& unit, const plan::Context& context, std::string_view object, std::string_view method,
                     const json::Array& arguments, const AccessTerms& terms) {
  RecordAccess call(unit, context, object, terms);
  const auto argument = [&](std::size_t i) { return i < arguments.size() ? arguments[i] : json::Value(); };
  if (method == "insert") return call.insert(argument(0));
  if (method == "upsert") return call.upsert(argument(0), argument(1));
  if (method == "update") return call.change(api::WriteAction::update, argument(0), argument(1));
  // An id stands for the query that picks its record.
  const json::Value query =
      argument(0).is_string() ? json::Object{{"where", json::Object{{"id", argument(0)}}}} : argument(0);
  if (!query.is_null() && !query.is_object())
    throw Error(errors::kInvalidRequest, fmt::format("{}() needs an object, such as {{where: …}}.", method));
  if (method == "delete") return call.change(api::WriteAction::remove, {}, query);
  if (method == "count") return call.count(query);
  if (method != "findOne") return call.find(query);
  const json::Array found = call.find(query, 1);
  return found.empty() ? json::Value() : found.front();
}

}  // namespace lockstep::engine
