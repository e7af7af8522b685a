#pragma once

#include "model/action.h"
#include "model/object.h"
#include "model/rule.h"

namespace lockstep::model {

struct ObjectLogic {
  std::vector<Rule> rules;
  std::vector<Action> actions;
};

// Compiles the CEL, the rules and the actions of an object whose fields are complete.
void compile_logic(const Reader& definition, Object& object);

// What a rule, a conditional field or a hook's condition may name.
expr::Scope write_scope(const Object& object);

// What a default or a seed's value may name.
const expr::Scope& user_scope();

}  // namespace lockstep::model
