#include "model/automation/script.h"

#include <algorithm>

#include <fmt/core.h>

namespace lockstep::model {

bool Script::uses_api() const {
  return std::ranges::any_of(capabilities, [](const std::string& name) { return name.starts_with("api."); });
}

std::optional<std::string> source_in(const json::Value& body, ScriptOwner owner) {
  if (body["language"] == "js") return body["source"].string();
  if (body["language"] != "expression" || owner != ScriptOwner::action) return std::nullopt;
  return fmt::format("return ({}\n);", body["source"].string());
}

std::optional<Script> compile_script(const DefinitionReader& definition, ScriptOwner owner) {
  std::optional<std::string> source = source_in(definition["body"], owner);
  if (!source) return std::nullopt;
  const DefinitionReader body = definition.child("body");
  Script script{std::move(*source), body.texts("capabilities"), {}, body.count("memoryMb")};
  for (const auto& limit : {definition.count("timeout"), definition.count("timeoutMs"), body.count("timeoutMs")}) {
    if (limit > 0) script.cpu_time = std::chrono::milliseconds(std::min<std::int64_t>(limit.value(), 30'000));
  }
  return script;
}

void hide_script_sources(json::Value& definition) {
  if (definition.is_array()) {
    for (json::Value& element : definition.edit_array()) hide_script_sources(element);
  }
  if (!definition.is_object()) return;
  json::Object& members = definition.edit_object();
  if (members["body"]["language"].is_string()) members.find("body")->edit_object().erase("source");
  for (const char* key : {"actions", "hooks", "objects", "objectExtensions", "manifest"}) {
    if (json::Value* inner = members.find(key)) hide_script_sources(*inner);
  }
}

}  // namespace lockstep::model
