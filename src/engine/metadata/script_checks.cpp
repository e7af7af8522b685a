#include "engine/metadata/script_checks.h"

#include <fmt/core.h>

#include "model/automation/script.h"
#include "scripts/sandbox.h"

namespace lockstep::engine {

void check_scripts(std::string_view type, const json::Value& body, model::Issues& issues) {
  for (const auto& [path, source] : model::scripts_in(type, body)) {
    if (const std::optional<scripts::SyntaxError> error = scripts::check_syntax(source)) {
      issues.push_back({path, "script-invalid", fmt::format("{} (line {})", error->message, error->line), true});
    }
  }
}

}  // namespace lockstep::engine
