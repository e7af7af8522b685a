#include "model/validation/schemas.h"

#include <mutex>

#include "base/text.h"
#include "json/parse.h"
#include "model/validation/json_schema.h"

namespace lockstep::model {
namespace {

const JsonSchema& compiled(std::string_view name) {
  static std::mutex mutex;
  static base::StringMap<JsonSchema> schemas;
  const std::lock_guard lock(mutex);
  const auto known = schemas.find(name);
  return known != schemas.end() ? known->second
                                : schemas.try_emplace(std::string(name), json::parse(schema_text(name))).first->second;
}

}  // namespace

void check_schema(std::string_view name, const json::Value& value, const std::string& path, Issues& issues) {
  if (!schema_text(name).empty()) compiled(name).check(value, path, issues);
}

}  // namespace lockstep::model
