#include "engine/records/actions.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/crypto.h"
#include "engine/metadata/activation_table.h"
#include "engine/records/foreign_reads.h"
#include "engine/records/record_errors.h"
#include "engine/records/record_json.h"
#include "engine/records/record_reads.h"
#include "engine/records/script_run.h"
#include "engine/records/write_batch.h"
#include "json/parse.h"
#include "model/automation/flow.h"
#include "model/objects/object_logic.h"
#include "plan/action_params.h"
#include "sql/select.h"

namespace lockstep::engine {
namespace {

const model::Action& find_action(const catalog::Catalog& catalog, std::string_view object, std::string_view name) {
  const auto is_live = [&](const catalog::LiveItem* item) { return catalog.in_force(item) != nullptr; };
  if (const catalog::LiveItem* holder = catalog.item("object", object); is_live(holder) && holder->object) {
    const std::vector<model::Action>& own = holder->object->logic->actions;
    if (const auto found = std::ranges::find(own, name, &model::Action::name); found != own.end()) return *found;
  }
  if (const catalog::LiveItem* item = catalog.item("action", name); is_live(item) && item->action) {
    if (object == (item->action->object.empty() ? "global" : item->action->object)) return *item->action;
  }
  throw Error(errors::kResourceNotFound, fmt::format("There is no action '{}' on '{}'.", name, object));
}

void admit(const plan::Context& context, const model::Action& action) {
  if (const std::string_view lacking = context.caller.first_lacking(action.required_permissions); !lacking.empty()) {
    plan::deny(fmt::format("The action '{}' needs the system permission '{}'.", action.name, lacking));
  }
  if (context.catalog.switches().disabled_actions.contains(action.name)) {
    throw Error(errors::kActionDisabled, fmt::format("The action '{}' is switched off.", action.name));
  }
  if (action.type == "flow") return;
  if (action.type != "script") {
    throw Error(errors::kValidationError,
                fmt::format("'{}' is a {} action, which the client carries out.", action.name, action.type));
  }
  if (!action.script && !action.patch)
    throw NotBuilt(fmt::format("the action '{}', which has no js body", action.name));
}

// Whether it can write past its caller's permissions. A patch cannot, and neither can a flow that runs as the user.
bool writes_as_system(const catalog::Catalog& catalog, const model::Action& action) {
  if (action.type != "flow")
    return !action.patch && action.script && base::contains(action.script->capabilities, "api.write");
  const catalog::LiveItem* target = catalog.item("flow", action.flow);
  if (target == nullptr || !target->flow || !target->flow->runs_as_system) return false;
  return std::ranges::any_of(target->flow->nodes, [](const auto& node) {
    using enum model::NodeKind;
    return base::contains(std::array{create_record, update_record, delete_record, script, subflow, map},
                          node.second.kind());
  });
}

// Why the caller's rights on the action's object do not let them run it. Empty if they do.
std::string lack_of_object_rights(const plan::Context& context, std::string_view name, const model::Action& action) {
  const model::ObjectSchema* object = context.catalog.object(name);
  if (object == nullptr && (name == "global" || context.caller.is_platform_admin())) return "";
  const model::ObjectRights rights = object != nullptr ? context.caller.rights(*object) : model::ObjectRights();
  if (!rights.read) return fmt::format("The action '{}' needs the right to read '{}'.", action.name, name);
  if (rights.create || rights.edit || action.names_permissions || !writes_as_system(context.catalog, action)) return "";
  return fmt::format("The action '{}' can write, so it needs the right to create or edit '{}'.", action.name, name);
}

void require_object_rights(const plan::Context& context, std::string_view object, const model::Action& action) {
  if (const std::string lack = lack_of_object_rights(context, object, action); !lack.empty()) plan::deny(lack);
}

json::Value patch_record(UnitOfWork& unit, const plan::Context& context, const model::Action& action,
                         const ActionCall& call) {
  if (call.record_id.empty())
    throw Error(errors::kValidationError, fmt::format("The action '{}' needs a record.", action.name));
  api::WriteRequest write{api::WriteAction::update, call.object, call.record_id, action.patch.value()};
  // What the author asks the user for joins the patch.
  for (const auto& [name, value] : action.params ? call.params : json::Object()) {
    if (!plan::is_builtin_param(name)) write.data.edit_object().set(name, value);
  }
  const StoredWrite stored = std::move(WriteBatch(unit, context, {&write, 1}, Origin::api).commit().front());
  return json::Object{{"operation", "update"},
                      {"object", call.object},
                      {"id", call.record_id},
                      {"record", record_value(context, stored.shape, stored.record.value())}};
}

json::Object context_for(const plan::Context& context, const ActionCall& call, json::Value record) {
  const auth::Caller& caller = context.caller;
  std::vector<std::string_view> sets;
  std::set<std::string_view> permissions;
  for (const model::PermissionSet* set : caller.sets()) {
    sets.emplace_back(set->name);
    permissions.insert(set->system_permissions.begin(), set->system_permissions.end());
  }
  json::Object ctx = script_context(context);
  json::Object& user = ctx.find("user")->edit_object();
  user.set("positions", json::array_of(caller.positions()));
  user.set("permissions", json::array_of(sets));
  user.set("systemPermissions", json::array_of(permissions));
  user.set("isPlatformAdmin", caller.is_platform_admin());

  json::Object input = call.params;
  input.set("objectName", call.object);
  input.erase("recordId");
  if (!call.record_id.empty()) {
    input.set("recordId", call.record_id);
    ctx.set("recordId", call.record_id);
  }
  ctx.set("input", std::move(input));
  ctx.set("object", call.object);
  ctx.set("record", std::move(record));
  return ctx;
}

}  // namespace

const model::Action& runnable_action(const plan::Context& context, std::string_view object, std::string_view name) {
  const model::Action& action = find_action(context.catalog, object, name);
  admit(context, action);
  require_object_rights(context, object, action);
  return action;
}

ActionOutcome run_action(UnitOfWork& unit, const plan::Context& context, const ActionCall& call) {
  const model::Action& action = find_action(context.catalog, call.object, call.action);
  admit(context, action);
  plan::check_params(context.catalog, call.object, action, call.params);
  unit.will_write(action.patch ? context.catalog.object(call.object) : nullptr);

  json::Value record = json::Object();
  if (!call.record_id.empty()) {
    plan::Context unexposed = context;
    unexposed.is_script = true;
    const model::ObjectSchema* object = context.catalog.object(call.object);
    if (object == nullptr || !context.caller.rights(*object).read) throw record_not_found(call.object, call.record_id);
    plan::Read read = plan::for_get(unexposed, call.object, call.record_id, {});
    // What a script works out from its record must not be written over a newer one.
    if (action.script && base::contains(action.script->capabilities, "api.write") && unit.router().try_enter(*object)) {
      localize(unit.router(), *object, read.shape.where);
      unit.send(sql::lock_page(read, unit.dialect()));
    }
    record = json::parse(read_record(unit, unexposed, std::move(read), call.record_id));
  }
  require_object_rights(context, call.object, action);
  if (action.type == "flow")
    return {.flow = FlowActionStart{action.flow, call, call.record_id.empty() ? json::Value() : std::move(record),
                                    action.record_id_param}};
  if (action.patch) return {patch_record(unit, context, action, call)};

  const json::Object ctx = context_for(context, call, std::move(record));
  auto outcome =
      run_script(unit, context,
                 {action.name, action.script.value(), scripts::ScriptKind::kAction, model::RunAs::system, false, ctx},
                 kNothingQueued);
  if (const auto* refusal = std::get_if<api::Refusal>(&outcome)) throw *refusal;
  return {std::move(std::get<scripts::Returned>(outcome).value)};
}

void require_right_to_flow_actions(const plan::Context& context, std::string_view flow) {
  using Placed = std::pair<std::string, const model::Action*>;  // With the name of its object.
  std::vector<Placed> actions;
  for (const catalog::LiveItem* item : context.catalog.items("action")) {
    if (item->action && item->action->flow == flow)
      actions.emplace_back(item->action->object.empty() ? "global" : item->action->object, item->action.get());
  }
  for (const catalog::LiveItem* item : context.catalog.items("object")) {
    if (!item->object) continue;
    for (const model::Action& action : item->object->logic->actions) {
      if (action.flow == flow) actions.emplace_back(item->name, &action);
    }
  }
  const auto is_open = [&](const Placed& placed) {
    const auto& [object, action] = placed;
    return context.caller.first_lacking(action->required_permissions).empty() &&
           !context.catalog.switches().disabled_actions.contains(action->name) &&
           lack_of_object_rights(context, object, *action).empty();
  };
  if (actions.empty() || std::ranges::any_of(actions, is_open)) return;
  admit(context, *actions.front().second);
  require_object_rights(context, actions.front().first, *actions.front().second);
}

void switch_action(View& view, std::string_view object, std::string_view action, bool is_enabled) {
  caller_with(view, "manage_metadata", errors::kPermissionDenied);
  find_action(view.catalog(), object, action);
  view.begin(store::Lock::exclusive).commit({activation_table::put("action", action, "", is_enabled)});
}

json::Value next_states(const View& view, std::string_view object, std::string_view field, const std::string& from) {
  const auth::Caller& caller = admitted_caller(view);
  const model::ObjectSchema* found = view.catalog().object(object);
  if (found == nullptr) throw Error(errors::kNotFound, fmt::format("There is no object '{}'.", object));
  plan::require_readable(*found, plan::require_field(*found, field), caller);
  const std::optional<std::vector<std::string>> states = model::next_states(found->logic->rules, field, from);
  return states ? json::Value(json::array_of(*states)) : json::Value();
}

}  // namespace lockstep::engine
