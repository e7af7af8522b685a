#pragma once

#include <string>
#include <vector>

#include "model/automation/action.h"
#include "plan/context.h"

// What the API offers one caller, for the documents that describe it. They enforce nothing, and do no I/O.
namespace lockstep::engine {

// What both the object's `enable` and the caller's rights allow. Sharing and policies may still refuse a row.
struct ObjectSurface {
  const model::ObjectSchema* object = nullptr;
  bool gets = false;
  bool lists = false;
  bool creates = false;
  bool updates = false;
  bool removes = false;
  bool in_bulk = false;
  bool clones = false;
  bool exports = false;

  bool is_empty() const { return !(gets || lists || creates || updates || removes); }
};

ObjectSurface surface_of(const plan::Context& context, const model::ObjectSchema& object);

// By name, and none that is empty.
std::vector<ObjectSurface> object_surfaces(const plan::Context& context);

// The object as its author wrote it, for what its compiled form does not keep.
json::Value definition_of(const plan::Context& context, const model::ObjectSchema& object);

// Whether a value that the caller sends for a field, which they can also read, would be kept.
bool takes_value(const plan::Context& context, const model::ObjectSchema& object, const model::FieldSchema& field,
                 bool is_update);

struct ActionSurface {
  std::string object;  // Or `global`.
  const model::Action* action = nullptr;
  std::vector<model::ActionParam> params;  // With what they take from their fields, but no hidden field's options.
};

// The global actions, and those of the objects that the caller may read.
std::vector<ActionSurface> known_actions(const plan::Context& context);

// Whether the server would run it for this caller.
bool may_run(const plan::Context& context, const ActionSurface& offer);

}  // namespace lockstep::engine
