#include "plan/draft.h"

#include <fmt/core.h>

#include "api/refusal.h"

namespace lockstep::plan {
namespace {

using model::Field;
using model::Role;

bool is_writable(const Context& context, const Field& field, const Draft& draft) {
  const model::Object& object = *draft.object;
  if (object.system && draft.old != nullptr && !object.system->updatable.empty()) {
    return base::has_word(object.system->updatable, field.name);
  }
  if (!field.readonly) return true;
  const bool is_numbered = field.type->family == model::Family::autonumber;
  if (is_numbered || field.role == Role::created_at)
    return draft.old == nullptr && draft.creation == Creation::historical;
  return context.caller.is_system() && !object.system && field.role == Role::none && !field.summary;
}

// Applies the field rules, and takes out what is read-only.
void accept_input(const Context& context, const json::Object& input, Draft& draft) {
  const model::Object& object = *draft.object;
  require_stored_fields(object, input);
  std::vector<json::Member> accepted;
  accepted.reserve(draft.old == nullptr ? object.fields.size() : input.size() + 3);
  for (const auto& [name, value] : input) {
    const Field& field = *object.find(name);
    if (field.role == Role::id) continue;
    if (!context.caller.rights(object.name, name).editable) deny(fmt::format("You may not edit the field '{}'.", name));
    if (field.storage == model::Storage::secret && value.string() == model::kMask) continue;
    const bool is_stamped_anyway =
        field.role == Role::updated_at || field.role == Role::updated_by ||
        (draft.old == nullptr && field.role != Role::none && field.role != Role::business_unit);
    if (is_writable(context, field, draft)) {
      accepted.push_back({name, value});
      if (field.readonly_when) draft.sent.push_back(name);
    } else if (!is_stamped_anyway) {
      draft.dropped.push_back({name, "readonly"});
    }
  }
  if (object.system && draft.old != nullptr && !object.system->updatable.empty() && accepted.empty() &&
      !draft.dropped.empty()) {
    deny(fmt::format("Only these fields of '{}' can be changed here: {}.", object.name, object.system->updatable));
  }
  draft.values = json::Object(std::move(accepted));
}

// Naming the creator, or the present owner, needs no right.
void check_transfer(const Context& context, const Draft& draft) {
  const Field* owner = draft.object->find(Role::owner);
  const json::Value* named = owner != nullptr ? draft.values.find(owner->name) : nullptr;
  if (named == nullptr) return;
  if (draft.old != nullptr ? *named == (*draft.old)(*owner)
                           : named->is_null() || named->string() == context.caller.user_id())
    return;
  const model::ObjectRights rights = context.caller.rights(*draft.object);
  if (!rights.transfer && !rights.modify_all) deny("You may not give a record to another owner.");
}

json::Value default_for(const Field& field, const Scene& scene, std::string_view creator) {
  if (field.role == Role::organization) return json::text_or_null(scene.organization);
  if (field.role == Role::created_by || field.role == Role::updated_by) return json::text_or_null(creator);
  if (field.role == Role::created_at || field.role == Role::updated_at) return base::format_instant(scene.now);
  switch (field.default_value.kind) {
    case model::Default::Kind::literal:
      return field.default_value.literal;
    case model::Default::Kind::current_user:
      return json::text_or_null(scene.user_id);
    case model::Default::Kind::expression:
      return Evaluation(scene).run(*field.default_value.expression).value;
    case model::Default::Kind::now:
      if (field.storage != model::Storage::time) return base::format_instant(scene.now);
      return base::format_time(scene.now - base::day_of(scene.now));
    case model::Default::Kind::none:
      break;
  }
  return field.role == Role::owner ? json::text_or_null(scene.user_id) : json::Value();
}

}  // namespace

Draft draft_create(const Context& context, std::string_view object, const json::Value& input, Creation creation) {
  Draft draft{&open_object(context, object, Operation::create), nullptr, creation};
  if (!input.is_object()) throw api::validation_failed("body", "A record must be a JSON object.");
  accept_input(context, input.object(), draft);
  check_transfer(context, draft);
  if (!input["id"].is_null()) draft.values.set("id", input["id"]);
  add_defaults(Scene::of(context), context.caller.user_id(), draft);
  return draft;
}

Draft draft_update(const Context& context, const model::Object& object, const Record& old, const json::Object& input,
                   Creation creation) {
  Draft draft{&object, &old, creation};
  accept_input(context, input, draft);
  check_transfer(context, draft);
  draft.values.set("id", old.id());
  draft.values.set("updated_at", base::format_instant(context.now));
  if (const Field* editor = object.find(Role::updated_by)) draft.values.set(editor->name, context.caller.user_id());
  return draft;
}

void add_defaults(const Scene& scene, std::string_view creator, Draft& draft) {
  for (const Field& field : draft.object->fields) {
    if (!field.is_stored() || (field.role == Role::none && field.default_value.kind == model::Default::Kind::none))
      continue;
    const json::Value* given = draft.values.find(field.name);
    const bool keeps_null =
        draft.creation == Creation::clone && !field.required && !field.not_null && field.role == Role::none;
    if (given != nullptr && (!given->is_null() || keeps_null)) continue;
    if (json::Value value = default_for(field, scene, creator); !value.is_null())
      draft.values.set(field.name, std::move(value));
  }
}

void require_stored_fields(const model::Object& object, const json::Object& values) {
  for (const json::Member& member : values) {
    if (!require_field(object, member.key).is_stored())
      throw api::invalid_field(member.key, "is computed and cannot be written");
  }
}

}  // namespace lockstep::plan
