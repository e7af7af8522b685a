#pragma once

#include <chrono>

#include "model/issue.h"

namespace lockstep::model {

// The JavaScript body of a hook or an action.
struct Script {
  std::string source;
  std::vector<std::string> capabilities;
  std::optional<std::chrono::milliseconds> cpu_time;
  std::optional<std::int64_t> megabytes;

  bool uses_api() const;
};

// Reads the `body` of a definition, if it has one in JavaScript.
std::optional<Script> compile_script(const Reader& definition);

// The source of each script in an item, by its path.
std::vector<std::pair<std::string, std::string>> scripts_in(std::string_view type, const json::Value& body);

}  // namespace lockstep::model
