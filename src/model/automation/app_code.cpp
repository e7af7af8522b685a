#include "model/automation/app_code.h"

#include "base/crypto.h"

namespace lockstep::model {

void AppCode::set_source(std::string text) {
  source = std::move(text);
  key = base::hex(base::sha256(source));
}

json::Value AppCode::to_json() const {
  json::Object functions;
  for (const auto& [name, handler] : handlers) functions.set(name, handler);
  return json::Object{{"functions", functions}, {"source", source}, {"bundle", bundle}};
}

AppCode AppCode::from_json(const json::Value& stored) {
  AppCode code{.handlers = handlers_in(stored["functions"]), .bundle = stored["bundle"].string()};
  code.set_source(stored["source"].string());
  return code;
}

std::map<std::string, std::string, std::less<>> handlers_in(const json::Value& functions) {
  std::map<std::string, std::string, std::less<>> handlers;
  const auto add = [&](const std::string& name, const json::Value& entry) {
    const std::string& handler = (entry.is_object() ? entry["handler"] : entry).string();
    handlers.emplace(name, handler.empty() ? name : handler);
  };
  for (const auto& [name, entry] : functions.object()) add(name, entry);
  for (const json::Value& entry : functions.array()) add((entry.is_object() ? entry["name"] : entry).string(), entry);
  return handlers;
}

}  // namespace lockstep::model
