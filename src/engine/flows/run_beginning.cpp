#include "engine/flows/run_beginning.h"

#include "engine/records/record_access.h"
#include "plan/access.h"
#include "plan/evaluation.h"

namespace lockstep::engine {
namespace {

// Formulas may read them, and so are worked out again.
void add_stored_fields(const plan::Context& context, const model::ObjectSchema& object, const json::Value& stored,
                       json::Value& record) {
  const auto value_of = [&](const model::FieldSchema& field) {
    return stored[field.name].is_null() ? record[field.name] : stored[field.name];
  };
  const plan::EvalContext eval_context = plan::EvalContext::of(context);
  record = plan::Evaluation(eval_context, object, value_of).whole_record();
}

// An id stays if the flow may not read its record.
json::Value expanded(UnitOfWork& unit, const plan::Context& context, const model::FieldSchema& field,
                     const json::Value& value) {
  json::Array members = value.is_array() ? value.array() : json::Array{value};
  if (value.is_null() || members.empty() || plan::readable_target(context, field) == nullptr) return value;
  const json::Object query{{"where", json::Object{{"id", json::Object{{"$in", members}}}}}};
  for (const json::Value& related : RecordAccess(unit, context, field.reference, {Origin::flow}).find(query))
    std::ranges::replace(members, related["id"], related);
  return value.is_array() ? json::Value(std::move(members)) : members.front();
}

}  // namespace

plan::Context node_context(const plan::Context& context, const auth::Caller& caller, base::Instant now) {
  return {.catalog = context.catalog,
          .caller = caller,
          .now = now,
          .zone = context.zone,
          .secret_key = context.secret_key,
          .is_script = true};
}

auth::Caller caller_of(const model::Flow& flow, const plan::Context& context) {
  return flow.runs_as_system ? context.caller.as_system() : context.caller;
}

flow::RunInput complete_input(UnitOfWork& unit, const plan::Context& context, const model::Flow& flow,
                              FlowStart start) {
  json::Value& record = start.input.record;
  const model::ObjectSchema* object = context.catalog.object(start.input.trigger.object);
  if (object == nullptr || !record.is_object()) return std::move(start.input);
  if (start.stored.is_object()) add_stored_fields(context, *object, start.stored, record);
  if (flow.trigger.expand.empty() || object->name != flow.trigger.object) return std::move(start.input);

  const auth::Caller caller = caller_of(flow, context);
  for (const std::string& name : flow.trigger.expand) {
    const model::FieldSchema* field = object->find(name);
    if (field != nullptr && field->is_reference() && (caller.is_system() || caller.has_user()))
      record.edit_object().set(name, expanded(unit, node_context(context, caller, context.now), *field, record[name]));
  }
  return std::move(start.input);
}

}  // namespace lockstep::engine
