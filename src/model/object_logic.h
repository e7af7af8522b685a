#pragma once

#include "model/action.h"
#include "model/object.h"
#include "model/placement.h"
#include "model/rule.h"

namespace lockstep::model {

// The parts of a definition that few need to know of.
struct ObjectLogic {
  std::vector<Rule> rules;
  std::vector<Action> actions;
  Placement placement;
};

// Compiles the CEL, the rules, the actions and the placement of an object whose fields are complete.
void compile_logic(const Reader& definition, Object& object);

// What a rule, a conditional field or a hook's condition may name.
expr::Scope write_scope(const Object& object);

// What a default or a seed's value may name.
const expr::Scope& user_scope();

}  // namespace lockstep::model
