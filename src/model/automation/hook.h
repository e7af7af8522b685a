#pragma once

#include "model/automation/expression.h"
#include "model/automation/script.h"
#include "model/objects/object.h"

namespace lockstep::model {

struct Hook {
  std::string name;
  std::vector<std::string> objects;  // `*` is every object but the server's own.
  std::vector<std::string> events;
  double priority = 100;
  ExpressionPtr condition;
  Script script;
  bool is_async = false;
  bool logs_errors = false;  // And goes on without the hook.
  RunAs runs_as = RunAs::inherit;
  std::int64_t retries = 0;
  std::chrono::milliseconds backoff{0};

  bool is_on(const ObjectSchema& object) const;
};

// Gives a hook even if it adds issues, so that what a broken one guards can be refused.
Hook compile_hook(const json::Value& body, Issues& issues);

// Adds an issue if the hook's condition names what the object lacks.
void check_condition(const Hook& hook, const ObjectSchema& object, Issues& issues);

}  // namespace lockstep::model
