#include "plan/write.h"

#include <algorithm>

#include <fmt/core.h>

#include "api/refusal.h"
#include "base/crypto.h"
#include "json/parse.h"
#include "plan/system_rules.h"

namespace lockstep::plan {
namespace {

using model::Field;
using model::Role;

// Who a new row is stamped with. Empty text leaves a stamp null.
struct Author {
  std::string_view organization;
  std::string_view creator;
  std::string_view owner;
};

[[noreturn]] void deny(const std::string& message) { throw Error(errors::kPermissionDenied, message); }

void require_writable_fields(const model::Object& object, const json::Object& input) {
  for (const json::Member& member : input) {
    if (!require_field(object, member.key).is_stored())
      throw api::invalid_field(member.key, "is computed and cannot be written");
  }
}

// Applies the field rules, and takes out what is read-only.
json::Object accept_input(const Context& context, const json::Object& input, bool is_new, Write& write) {
  const model::Object& object = write.object();
  require_writable_fields(object, input);
  const std::string_view updatable = object.system && !is_new ? object.system->updatable : "";
  json::Object accepted;
  for (const auto& [name, value] : input) {
    const Field& field = *object.find(name);
    if (field.role == Role::id) continue;
    if (!context.caller.rights(object.name, name).editable) deny(fmt::format("You may not edit the field '{}'.", name));
    const bool is_stamped_anyway = field.role == Role::updated_at || field.role == Role::updated_by ||
                                   (is_new && field.role != Role::none && field.role != Role::business_unit);
    if (!field.readonly && (updatable.empty() || base::has_word(updatable, name))) {
      accepted.set(name, value);
    } else if (!is_stamped_anyway) {
      write.dropped.push_back(name);
    }
  }
  if (!updatable.empty() && accepted.empty() && !write.dropped.empty()) {
    deny(fmt::format("Only these fields of '{}' can be changed here: {}.", object.name, updatable));
  }
  return accepted;
}

std::string choose_id(const json::Value& given) {
  if (given.is_null()) return base::new_id();
  const std::string& id = given.string();
  // The last words are routes, or paths that clients rewrite, so such a record could not be reached.
  if (id.empty() || id.size() > 255 || !base::is_storable(id) || base::has_word("export query import batch . ..", id)) {
    throw api::validation_failed("id", "An id must be text of 1 to 255 bytes that is not the name of a route.");
  }
  return id;
}

json::Value default_for(const Field& field, const Author& author, base::Instant now) {
  if (field.role == Role::organization) return json::text_or_null(author.organization);
  if (field.role == Role::created_by || field.role == Role::updated_by) return json::text_or_null(author.creator);
  if (field.role == Role::created_at || field.role == Role::updated_at) return base::format_instant(now);
  switch (field.default_value.kind) {
    case model::Default::Kind::literal:
      return field.default_value.literal;
    case model::Default::Kind::current_user:
      return json::text_or_null(author.owner);
    case model::Default::Kind::now:
      if (field.storage == model::Storage::time)
        return base::format_time(now - std::chrono::floor<std::chrono::days>(now));
      return base::format_instant(now);
    case model::Default::Kind::none:
      break;
  }
  return field.role == Role::owner ? json::text_or_null(author.owner) : json::Value();
}

void add_numbers(Write& write, model::Problems& problems) {
  for (const Field& field : write.object().fields) {
    if (field.type->family != model::Family::autonumber || write.find(field.name) != nullptr) continue;
    const auto text_of = [&](std::string_view name) {
      std::string text = write.find(name)->value.value_or("");
      if (text.empty() || text.size() > 255) {
        problems.push_back({write.object().find(name), text.empty() ? "required" : "max_length",
                            fmt::format("{} is numbered by '{}', which needs 1 to 255 bytes.", field.label, name)});
      }
      return text;
    };
    const base::Date today = std::chrono::floor<std::chrono::days>(write.now);
    write.numbers.push_back({&field, model::render_autonumber(field.autonumber_format, today, text_of)});
  }
}

void fill_new_row(const json::Object& input, const Author& author, Write& write) {
  model::Problems problems;
  write.values.push_back({&write.object().id(), write.id});
  for (const Field& field : write.object().fields) {
    const json::Value& given = input[field.name];
    const bool is_numbered = field.type->family == model::Family::autonumber && given.is_null();
    if (field.role == Role::id || !field.is_stored() || is_numbered) continue;
    write.values.push_back(
        {&field, check_value(field, given.is_null() ? default_for(field, author, write.now) : given, problems)});
  }
  if (problems.empty()) add_numbers(write, problems);
  if (!problems.empty()) throw api::validation_failed(problems);
}

void fill_changes(const json::Object& input, std::string_view editor, Write& write) {
  model::Problems problems;
  for (const Field& field : write.object().fields) {
    if (field.role == Role::updated_by) {
      write.values.push_back({&field, editor.empty() ? model::Cell() : std::string(editor)});
    } else if (const json::Value* given = input.find(field.name);
               given != nullptr && field.role != Role::id && field.role != Role::updated_at) {
      write.values.push_back({&field, check_value(field, *given, problems)});
    }
  }
  if (!problems.empty()) throw api::validation_failed(problems);
}

// `unchanged` is the owner that needs no right to be named: the creator, or the present owner.
void check_transfer(const Context& context, const Write& write, const json::Object& input,
                    const model::Cell& unchanged) {
  const Field* owner = write.object().find(Role::owner);
  if (owner == nullptr || input.find(owner->name) == nullptr || write.find(owner->name)->value == unchanged) return;
  const model::ObjectRights rights = context.caller.rights(write.object());
  if (!rights.transfer && !rights.modify_all) deny("You may not give a record to another owner.");
}

void add_checks(const Context& context, const Record* old, Write& write) {
  const model::Object& object = write.object();
  for (const auto& [field, value] : write.values) {
    const bool is_stamp =
        field->role != Role::none && (field->role != Role::owner || value == context.caller.user_id());
    if (!field->is_reference() || is_stamp || (old != nullptr && (*old)[*field] == value)) continue;

    const bool needs_master = object.sharing == model::Sharing::controlled_by_parent && field == object.master() &&
                              !context.caller.rights(object).modify_all;
    if (!value && needs_master)
      deny(fmt::format("Access to this record comes from '{}', so it must be set.", field->name));
    if (!value) continue;

    std::vector<std::string> ids =
        field->storage == model::Storage::list ? json::strings_in(json::parse(*value)) : std::vector{*value};
    if (ids.empty()) continue;
    const model::Object* target = context.catalog.object(field->reference);
    if (target == nullptr) {
      throw api::validation_failed(
          {{field, "reference_not_found",
            fmt::format("{} refers to '{}', which is not an object.", field->label, field->reference)}});
    }
    write.checks.push_back({Check::Kind::exists, field, target, ids, tenant_rows(context, *target)});
    if (needs_master) {
      write.checks.push_back(
          {Check::Kind::permitted, field, target, ids, permitted_rows(context, *target, Operation::update)});
    }
  }
}

}  // namespace

const Assignment* Write::find(std::string_view field) const {
  const auto found = std::ranges::find_if(values, [&](const Assignment& a) { return a.field->name == field; });
  return found == values.end() ? nullptr : &*found;
}

Write for_create(const Context& context, std::string_view object, const json::Value& input, base::Instant now) {
  const model::Object& opened = open_object(context, object, Operation::create);
  if (!input.is_object()) throw api::validation_failed("body", "A record must be a JSON object.");
  const std::string& user = context.caller.user_id();

  Write write{readable_shape(context, opened), choose_id(input["id"]), now};
  const json::Object accepted = accept_input(context, input.object(), true, write);
  fill_new_row(accepted, {context.caller.principal().organization, user, user}, write);
  check_transfer(context, write, accepted, user);
  if (opened.system) check_system_write(context, write, nullptr);
  add_checks(context, nullptr, write);
  return write;
}

Target for_target(const Context& context, std::string_view object, std::string_view id, Operation operation) {
  const model::Object& opened = open_object(context, object, operation);
  return {&opened, operation, both(row_with_id(opened, id), tenant_rows(context, opened)),
          permitted_rows(context, opened, operation)};
}

Write for_update(const Context& context, const model::Object& object, const Record& old, const json::Object& input,
                 base::Instant now) {
  Write write{readable_shape(context, object), old[object.id()].value(), now};
  const json::Object accepted = accept_input(context, input, false, write);
  fill_changes(accepted, context.caller.user_id(), write);
  if (const Field* owner = object.find(Role::owner)) check_transfer(context, write, accepted, old[*owner]);
  if (object.system) check_system_write(context, write, &old);
  add_checks(context, &old, write);
  return write;
}

Write for_seed(const model::Object& object, const std::string& id, bool exists, const json::Object& input,
               const SeedOwner& owner, base::Instant now) {
  require_writable_fields(object, input);
  Write write{{&object}, choose_id(id), now};
  if (exists) {
    fill_changes(input, "", write);
  } else {
    fill_new_row(input, {owner.organization, "", owner.user_id}, write);
  }
  return write;
}

}  // namespace lockstep::plan
