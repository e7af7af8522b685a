#include "engine/script_checks.h"

#include <fmt/core.h>

#include "hooks/sandbox.h"
#include "model/script.h"

namespace lockstep::engine {

void check_scripts(std::string_view type, const json::Value& body, model::Issues& issues) {
  for (const auto& [path, source] : model::scripts_in(type, body)) {
    if (const std::optional<hooks::SyntaxError> error = hooks::check_syntax(source)) {
      issues.push_back({path, "script-invalid", fmt::format("{} (line {})", error->message, error->line), true});
    }
  }
}

}  // namespace lockstep::engine
