#include "engine/metadata/metadata_change.h"

#include <array>

#include <fmt/core.h>

#include "api/refusal.h"
#include "engine/metadata/binding_table.h"
#include "engine/schema/backfill.h"
#include "engine/schema/placement_rules.h"
#include "engine/schema/table_fit.h"
#include "model/objects/extension.h"
#include "model/objects/placement.h"
#include "model/platform/item_type.h"
#include "sql/ddl.h"

namespace lockstep::engine {

MetadataChange::MetadataChange(View& view, std::string source)
    : view_(view),
      transaction_(view.begin(store::Lock::exclusive)),
      items_(transaction_, view.now()),
      source_(std::move(source)) {}

store::ItemChange::Note MetadataChange::note(std::optional<std::string> message,
                                             std::optional<repository::Op> op) const {
  return {view_.has_caller() ? std::optional(view_.caller().user_id()) : std::nullopt, std::move(message), source_, op};
}

const store::SavedItem& MetadataChange::put_live(const repository::Ref& ref, const json::Value& body,
                                                 const std::string& package_id, const store::ItemChange::Note& note) {
  react(ref, &body);
  if (model::item_type(ref.type).check_with_objects != nullptr) unchecked_.emplace_back(ref, body);
  return items_.put(ref, store::ItemState::active, body, package_id, note);
}

std::int64_t MetadataChange::remove_live(const repository::Ref& ref, const store::ItemChange::Note& note) {
  const catalog::LiveItem* item = view_.catalog().item(ref.type, ref.name);
  if (const catalog::ItemLayer* uncovered = item != nullptr ? item->packaged() : nullptr) {
    const json::Value body = uncovered->own_body();
    react(ref, &body);
  } else {
    react(ref, nullptr);
  }
  return items_.remove(ref, note);
}

void MetadataChange::react(const repository::Ref& ref, const json::Value* body) {
  using Reaction = void (MetadataChange::*)(const std::string& name, const json::Value* body);
  static constexpr auto kReactions = std::to_array<std::pair<std::string_view, Reaction>>({
      {"datasource", &MetadataChange::react_to_datasource},
      {"object", &MetadataChange::react_to_object},
      {"permission", &MetadataChange::react_to_permission_set},
  });
  for (const auto& [type, reaction] : kReactions) {
    if (type == ref.type) (this->*reaction)(ref.name, body);
  }
}

void MetadataChange::react_to_datasource(const std::string& name, const json::Value* body) {
  put_datasource(name, body != nullptr ? *body : json::Value());
}

void MetadataChange::react_to_object(const std::string& name, const json::Value* body) {
  if (body == nullptr) return retire_object(name);
  model::Issues issues;
  std::shared_ptr<const model::ObjectSchema> compiled = model::compile_object(
      model::with_extensions(*body, catalog::bodies_of(view_.catalog().extensions(name))), issues);
  if (!issues.empty())
    throw api::Refusal(errors::kInvalidMetadata, model::summarize(issues), {{"issues", model::to_json(issues)}});
  fit_table(std::move(compiled));
}

// A trigger deletes the bindings of a set that goes.
void MetadataChange::react_to_permission_set(const std::string& name, const json::Value* body) {
  if (body != nullptr) follow_default(name, *body);
}

void MetadataChange::fit_table(std::shared_ptr<const model::ObjectSchema> object) {
  const std::string& name = *unsent_.insert(object->name).first;
  objects_[name] = std::move(object);
}

bool MetadataChange::follow_default(const std::string& set, const json::Value& body) {
  const catalog::LiveItem* item = view_.catalog().item("permission", set);
  const bool was = item != nullptr && item->effective() != nullptr && model::is_for_everyone(item->effective()->body());
  if (model::is_for_everyone(body) == was) return false;
  add({was ? binding_table::unbind_from_everyone(set) : binding_table::bind_to_everyone(set)});
  return was;
}

void MetadataChange::put_datasource(const std::string& name, const json::Value& body) {
  // Whoever may move a datasource may have its secret sent elsewhere.
  if (view_.has_caller()) caller_with(view_, "manage_platform_settings", errors::kForbidden);
  const json::Value old = datasource_body(view_.catalog(), name);
  const auto has_reference = [](const json::Value& one) { return !one["external"]["credentialsRef"].is_null(); };
  const bool keeps_secret = !old.is_null() && !body.is_null() && (has_reference(body) || !has_reference(old));
  if (!keeps_secret && view_.catalog().item(model::kSecretType, name) != nullptr)
    items_.remove_packaged(model::kSecretType, name);
  sources_.put_datasource(name, body);
}

void MetadataChange::retire_object(const std::string& name) {
  unsent_.insert(name);
  objects_[name] = nullptr;
}

const model::ObjectSchema* MetadataChange::object(std::string_view name) const {
  const auto own = objects_.find(name);
  return own != objects_.end() ? own->second.get() : view_.catalog().object(name);
}

void MetadataChange::refresh_summaries(const std::set<std::string>& objects) {
  const auto find = [&](std::string_view name) { return object(name); };
  add(backfill_summaries(find, find, objects, Backfill::after_writes, view_.dialect()));
}

bool MetadataChange::drop_table(const std::string& object) {
  const catalog::LiveItem* item = view_.catalog().item("object", object);
  if (item != nullptr && item->packaged() != nullptr) return false;
  if (const model::ObjectSchema* old = view_.catalog().object(object);
      old != nullptr && !model::datasource_of(*old).empty()) {
    if (model::external_table(*old) != nullptr || !sources_.drop_table(*old)) return false;
  } else {
    if (!read_table(transaction_.round({sql::describe_table(object, view_.dialect())}).front()).is_ours) return false;
    add(sql::drop_table(object));
  }
  add(sql::drop_belongings(object));
  return true;
}

void MetadataChange::add(sql::Statements statements) { append(statements_, std::move(statements)); }

void MetadataChange::flush() { send(store::Then::stay_open); }

std::vector<store::Rows> MetadataChange::commit() { return send(store::Then::commit); }

void MetadataChange::check_with_objects() {
  const auto find = [&](std::string_view name) { return object(name); };
  for (const auto& [ref, body] : std::exchange(unchecked_, {})) {
    model::Issues issues;
    model::item_type(ref.type).check_with_objects(body, find, issues);
    if (issues.empty()) continue;
    throw api::Refusal(errors::kInvalidMetadata,
                       fmt::format("The {} '{}' is refused. {}", ref.type, ref.name, model::summarize(issues)),
                       {{"issues", model::to_json(issues)}});
  }
}

std::vector<store::Rows> MetadataChange::send(store::Then then) {
  check_with_objects();
  const auto after = [&](std::string_view name) { return object(name); };
  const auto before = [&](std::string_view name) {
    const model::ObjectSchema* old = view_.catalog().object(name);
    return old != nullptr && model::datasource_of(*old).empty() ? old : nullptr;
  };
  std::set<std::string> changed = std::exchange(unsent_, {});
  sources_.apply(after, changed);
  std::erase_if(changed, [&](const std::string& name) {
    const model::ObjectSchema* known = after(name) != nullptr ? after(name) : view_.catalog().object(name);
    return known != nullptr && !model::datasource_of(*known).empty();
  });

  sql::Statements rest = backfill_summaries(before, after, changed, Backfill::after_definitions, view_.dialect());
  std::vector<TableFit::Subject> subjects;
  for (const std::string& name : changed) {
    // An item that was put there by hand may have a table that was, too.
    const catalog::LiveItem* item = view_.catalog().item("object", name);
    const bool was_here = item != nullptr && (!item->object || before(name) != nullptr);
    if (after(name) != nullptr) subjects.push_back({after(name), before(name), was_here});
  }
  TableFit tables(view_, transaction_);
  tables.plan(subjects, after);
  append(rest, items_.take_statements());
  append(rest, std::exchange(statements_, {}));
  std::vector<store::Rows> results = tables.send(std::move(rest), then);
  if (then == store::Then::commit) sources_.commit();
  return results;
}

}  // namespace lockstep::engine
