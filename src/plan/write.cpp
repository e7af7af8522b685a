#include "plan/write.h"

#include <algorithm>

#include <fmt/core.h>

#include "api/refusal.h"
#include "base/crypto.h"
#include "json/parse.h"
#include "plan/policies.h"
#include "plan/system_rules.h"

namespace lockstep::plan {
namespace {

using model::Field;
using model::Role;

// Who writes a row, and with what. Empty text leaves a stamp null.
struct Author {
  std::string_view organization;
  std::string_view user;
  std::string_view owner;
  base::Date today;
  const model::SecretKey* secret_key;
};

Author author_in(const Context& context) {
  const std::string& user = context.caller.user_id();
  return {context.caller.principal().organization, user, user, context.zone.day(context.now), context.secret_key};
}

void require_writable_fields(const model::Object& object, const json::Object& input) {
  for (const json::Member& member : input) {
    if (!require_field(object, member.key).is_stored())
      throw api::invalid_field(member.key, "is computed and cannot be written");
  }
}

bool is_writable(const Field& field, Creation creation) {
  return !field.readonly || (creation == Creation::historical &&
                             (field.role == Role::created_at || field.type->family == model::Family::autonumber));
}

// Applies the field rules, and takes out what is read-only. `creation` is nothing for an update.
json::Object accept_input(const Context& context, const json::Object& input, std::optional<Creation> creation,
                          Write& write) {
  const model::Object& object = write.object();
  require_writable_fields(object, input);
  const std::string_view updatable = object.system && !creation ? object.system->updatable : "";
  std::vector<json::Member> accepted;
  for (const auto& [name, value] : input) {
    const Field& field = *object.find(name);
    if (field.role == Role::id) continue;
    if (!context.caller.rights(object.name, name).editable) deny(fmt::format("You may not edit the field '{}'.", name));
    if (field.storage == model::Storage::secret && value.string() == model::kMask) continue;
    const bool is_stamped_anyway = field.role == Role::updated_at || field.role == Role::updated_by ||
                                   (creation && field.role != Role::none && field.role != Role::business_unit);
    if (is_writable(field, creation.value_or(Creation::plain)) &&
        (updatable.empty() || base::has_word(updatable, name))) {
      accepted.push_back({name, value});
    } else if (!is_stamped_anyway) {
      write.dropped.push_back(name);
    }
  }
  if (!updatable.empty() && accepted.empty() && !write.dropped.empty()) {
    deny(fmt::format("Only these fields of '{}' can be changed here: {}.", object.name, updatable));
  }
  return json::Object(std::move(accepted));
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
  if (field.role == Role::created_by || field.role == Role::updated_by) return json::text_or_null(author.user);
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

void add_numbers(const Author& author, Write& write, model::Problems& problems) {
  for (const Field& field : write.object().fields) {
    if (field.type->family != model::Family::autonumber) continue;
    const Assignment* given = write.find(field.name);
    const auto text_of = [&](std::string_view name) {
      std::string text = write.find(name)->value.value_or("");
      if (given == nullptr && (text.empty() || text.size() > 255)) {
        problems.push_back({write.object().find(name), text.empty() ? "required" : "max_length",
                            fmt::format("{} is numbered by '{}', which needs 1 to 255 bytes.", field.label, name)});
      }
      return text;
    };
    const Numbering number{&field, model::render_autonumber(field.autonumber_format, author.today, text_of)};
    if (given == nullptr) {
      write.numbers.push_back(number);
    } else if (const auto count = number.format.count_in(given->value.value_or(""))) {
      write.used_counts.push_back({number, *count});
    }
  }
}

void assign(const Field& field, const json::Value& value, const Author& author, Write& write,
            model::Problems& problems) {
  model::Cell& cell = write.values.emplace_back(Assignment{&field, check_value(field, value, problems)}).value;
  if (!cell || field.storage != model::Storage::secret) return;
  if (author.secret_key != nullptr) {
    cell = author.secret_key->seal(*cell, place_of_secret(write.object(), field));
  } else {
    problems.push_back({&field, "secret_key_missing",
                        fmt::format("{} cannot be encrypted: the server has no LOCKSTEP_SECRET_KEY.", field.label)});
  }
}

void fill_new_row(const json::Object& input, const Author& author, Creation creation, Write& write) {
  model::Problems problems;
  write.values.reserve(write.object().fields.size());
  write.values.push_back({&write.object().id(), write.id});
  for (const Field& field : write.object().fields) {
    const json::Value* given = input.find(field.name);
    const bool keeps_null = creation == Creation::clone && !field.required && !field.not_null;
    if (given != nullptr && given->is_null() && !keeps_null) given = nullptr;
    const bool is_numbered = field.type->family == model::Family::autonumber && given == nullptr;
    if (field.role == Role::id || !field.is_stored() || is_numbered) continue;
    if (field.summary) {
      write.values.push_back({&field, field.summary->is_zero_when_empty() ? model::Cell("0") : std::nullopt});
      continue;
    }
    assign(field, given != nullptr ? *given : default_for(field, author, write.now), author, write, problems);
  }
  if (problems.empty()) add_numbers(author, write, problems);
  if (!problems.empty()) throw api::validation_failed(problems);
}

void fill_changes(const json::Object& input, const Author& author, Write& write) {
  model::Problems problems;
  for (const Field& field : write.object().fields) {
    const json::Value* given = input.find(field.name);
    if (field.role == Role::updated_by) {
      write.values.push_back({&field, author.user.empty() ? model::Cell() : std::string(author.user)});
    } else if (given != nullptr && field.role != Role::id && field.role != Role::updated_at) {
      assign(field, *given, author, write, problems);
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

void add_policy(const Context& context, const Record* old, Write& write) {
  write.policy = admitted_by(checking_policies(context, write.object(), old != nullptr ? "update" : "insert"));
  if (write.policy.is_always()) return;
  const Record outcome(write, old);
  for (const Field& field : write.object().fields) {
    if (mentions(write.policy, field)) write.policy_inputs.push_back({&field, outcome[field]});
  }
}

void add_checks(const Context& context, const Record* old, Write& write) {
  const model::Object& object = write.object();
  add_policy(context, old, write);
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

Record::Record(const Write& write, const Record* old) : Record(old != nullptr ? *old : Record(write.object())) {
  for (const auto& [field, value] : write.values) (*this)[*field] = value;
}

Write for_create(const Context& context, std::string_view object, const json::Value& input, Creation creation) {
  const model::Object& opened = open_object(context, object, Operation::create);
  if (!input.is_object()) throw api::validation_failed("body", "A record must be a JSON object.");
  Write write{readable_shape(context, opened), choose_id(input["id"]), context.now};
  const json::Object accepted = accept_input(context, input.object(), creation, write);
  fill_new_row(accepted, author_in(context), creation, write);
  check_transfer(context, write, accepted, context.caller.user_id());
  if (opened.system) check_system_write(context, write, nullptr);
  add_checks(context, nullptr, write);
  return write;
}

Targets for_targets(const Context& context, std::string_view object, std::vector<std::string> ids,
                    Operation operation) {
  const model::Object& opened = open_object(context, object, operation);
  std::erase_if(ids, [](const std::string& id) { return !base::is_storable(id); });
  Condition rows = ids.size() == 1 ? equals(opened.id(), ids.front()) : one_of(opened.id(), std::move(ids));
  return {&opened, operation, both(std::move(rows), tenant_rows(context, opened)),
          permitted_rows(context, opened, operation)};
}

Write for_update(const Context& context, const model::Object& object, const Record& old, const json::Object& input) {
  Write write{readable_shape(context, object), old.id(), context.now};
  const json::Object accepted = accept_input(context, input, std::nullopt, write);
  fill_changes(accepted, author_in(context), write);
  if (const Field* owner = object.find(Role::owner)) check_transfer(context, write, accepted, old[*owner]);
  if (object.system) check_system_write(context, write, &old);
  add_checks(context, &old, write);
  return write;
}

Read for_clone(const Context& context, std::string_view object, std::string_view id) {
  if (!open_object(context, object, Operation::create).can_clone) {
    throw Error(errors::kCloneDisabled, fmt::format("Records of '{}' cannot be cloned.", object));
  }
  Read source = for_get(context, object, id, {});
  std::erase_if(source.shape.columns, [&](const Column& column) {
    const Field& field = *column.field;
    return field.role != Role::none || field.readonly || !field.is_stored() ||
           field.storage == model::Storage::secret || !context.caller.rights(object, field.name).editable;
  });
  return source;
}

std::string place_of_secret(const model::Object& object, const Field& field) { return object.name + "." + field.name; }

Write for_seed(const model::Object& object, const std::string& id, bool exists, const json::Object& input,
               const SeedOwner& owner, base::Instant now, const model::SecretKey* secret_key) {
  require_writable_fields(object, input);
  Write write{{&object}, choose_id(id), now};
  const Author author{owner.organization, "", owner.user_id, std::chrono::floor<std::chrono::days>(now), secret_key};
  if (exists) {
    fill_changes(input, author, write);
  } else {
    fill_new_row(input, author, Creation::plain, write);
  }
  return write;
}

}  // namespace lockstep::plan
