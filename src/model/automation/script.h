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

enum class ScriptOwner { hook, action };

// The JavaScript that the `body` of a hook or an action amounts to. Only an action's may be an expression.
std::optional<std::string> source_in(const json::Value& body, ScriptOwner owner);

// Nothing if source_in() gives nothing.
std::optional<Script> compile_script(const DefinitionReader& definition, ScriptOwner owner);

// Takes the `source` out of each script's `body` in a definition: its own, and those of the items that it holds.
void hide_script_sources(json::Value& definition);

}  // namespace lockstep::model
