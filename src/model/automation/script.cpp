#include "model/automation/script.h"

#include <algorithm>

#include <fmt/core.h>

namespace lockstep::model {

bool Script::uses_api() const {
  return std::ranges::any_of(capabilities, [](const std::string& name) { return name.starts_with("api."); });
}

std::optional<std::string> source_in(const json::Value& body, bool is_action) {
  if (body["language"] == "js") return body["source"].string();
  if (body["language"] != "expression" || !is_action) return std::nullopt;
  return fmt::format("return ({}\n);", body["source"].string());
}

std::optional<Script> compile_script(const DefinitionReader& definition, bool is_action) {
  std::optional<std::string> source = source_in(definition["body"], is_action);
  if (!source) return std::nullopt;
  const DefinitionReader body = definition.child("body");
  Script script{std::move(*source), body.texts("capabilities"), {}, body.count("memoryMb")};
  for (const auto& limit : {definition.count("timeout"), definition.count("timeoutMs"), body.count("timeoutMs")}) {
    if (limit > 0) script.cpu_time = std::chrono::milliseconds(std::min<std::int64_t>(limit.value(), 30'000));
  }
  return script;
}

std::vector<std::pair<std::string, std::string>> scripts_in(std::string_view type, const json::Value& body) {
  std::vector<std::pair<std::string, std::string>> scripts;
  const auto add = [&](const std::string& path, const json::Value& holder) {
    if (auto source = source_in(holder["body"], type != "hook"))
      scripts.emplace_back(path + "body.source", std::move(*source));
  };
  if (type == "hook" || type == "action") add("", body);
  for (std::size_t i = 0; type == "object" && i < body["actions"].array().size(); ++i) {
    add(fmt::format("actions.{}.", i), body["actions"].array()[i]);
  }
  return scripts;
}

}  // namespace lockstep::model
