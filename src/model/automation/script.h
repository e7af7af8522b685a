#pragma once

#include <chrono>

#include "model/validation/issue.h"

namespace lockstep::model {

// Whose permissions `ctx.api` has: those of the write that fired the script, all, or the signed-in user's own.
enum class RunAs { inherit, system, user };

// The JavaScript body of a hook or an action.
struct Script {
  std::string source;
  std::vector<std::string> capabilities;
  std::optional<std::chrono::milliseconds> cpu_time;
  std::optional<std::int64_t> megabytes;

  bool uses_api() const;
};

// The JavaScript that the `body` of a hook or an action amounts to. Only an action's may be an expression.
std::optional<std::string> source_in(const json::Value& body, bool is_action);

// Nothing if source_in() gives nothing.
std::optional<Script> compile_script(const DefinitionReader& definition, bool is_action);

// The source of each script in an item, by its path.
std::vector<std::pair<std::string, std::string>> scripts_in(std::string_view type, const json::Value& body);

}  // namespace lockstep::model
