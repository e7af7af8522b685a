#include "engine/install/function_checks.h"

#include <map>

#include <fmt/core.h>

#include "base/text.h"
#include "scripts/sandbox.h"

namespace lockstep::engine {
namespace {

// By the name of each function that cannot be called at all: the reason.
using MissingFunctions = std::map<std::string, std::string, std::less<>>;

MissingFunctions inspect(model::Artifact& artifact) {
  const model::AppCode& code = artifact.code;
  MissingFunctions missing;
  const auto lack_all = [&](const std::string& reason) {
    for (const auto& [name, handler] : code.handlers) missing.emplace(name, reason);
    return missing;
  };
  if (code.handlers.empty()) return missing;
  if (artifact.module_file.empty()) return lack_all("the artifact names no runtimeModule");
  if (code.source.empty())
    return lack_all(fmt::format("the module '{}' is not beside the artifact", artifact.module_file));

  std::vector<std::string> handlers;
  for (const auto& [name, handler] : code.handlers) handlers.push_back(handler);
  scripts::Sandbox sandbox;
  const auto outcome = scripts::inspect_functions(sandbox, {code.key, code.source}, handlers);
  if (const auto* crashed = std::get_if<scripts::Crashed>(&outcome))
    return lack_all("its module does not load: " + crashed->reason);

  auto report = std::get<std::vector<scripts::FunctionReport>>(outcome).begin();
  for (const auto& [name, handler] : code.handlers) {
    if (!report->exists) missing.emplace(name, "the module does not export it");
    if (!report->needed_modules.empty()) {
      artifact.unsupported.emplace_back(
          model::Unsupported::Kind::invoked,
          fmt::format("function that needs the Node module {}", base::join(report->needed_modules, " and ")), name);
    }
    ++report;
  }
  return missing;
}

}  // namespace

void check_functions(model::Artifact& artifact) {
  const MissingFunctions missing = inspect(artifact);
  for (const auto& [name, reason] : missing)
    artifact.unsupported.emplace_back(model::Unsupported::Kind::invoked, fmt::format("missing function ({})", reason),
                                      name);

  for (const model::Artifact::Item& item : artifact.items) {
    const std::string& name = item.body["handler"].string();
    const auto lack = missing.find(name);
    if (item.type != "job" || !item.is_valid || (artifact.code.handlers.contains(name) && lack == missing.end()))
      continue;
    const std::string reason = lack != missing.end() ? lack->second : "the artifact's functions do not list it";
    artifact.add_fault(
        item, {{"handler", "job-handler-missing", fmt::format("There is no function '{}': {}.", name, reason), true}});
  }
}

}  // namespace lockstep::engine
