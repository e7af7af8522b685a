#include "engine/metadata/script_checks.h"

#include <fmt/core.h>

#include "model/platform/item_type.h"
#include "scripts/sandbox.h"

namespace lockstep::engine {

void check_scripts(std::string_view type, const json::Value& body, model::Issues& issues) {
  const auto sources_in = model::item_type(type).scripts;
  if (sources_in == nullptr) return;
  for (const auto& [path, source] : sources_in(body)) {
    if (const std::optional<scripts::SyntaxError> error = scripts::check_syntax(source)) {
      issues.push_back({path, "script-invalid", fmt::format("{} (line {})", error->message, error->line), true});
    }
  }
}

}  // namespace lockstep::engine
