#include "plan/system_rules.h"

#include <fmt/core.h>

#include "api/refusal.h"

namespace lockstep::plan {
namespace {

[[noreturn]] void refuse_set_definition() {
  throw NotBuilt("defining or deleting permission sets in bulk; write them one at a time");
}

// The row as it would be after the write.
class WrittenRow {
 public:
  WrittenRow(const Write& write, const Record* old) : write_(write), old_(old) {}

  std::string operator[](std::string_view name) const {
    const Assignment* assigned = write_.find(name);
    return assigned != nullptr ? assigned->value.value_or("") : before(name);
  }

  std::string before(std::string_view name) const {
    const model::FieldSchema* field = write_.object().find(name);
    return old_ != nullptr && field != nullptr ? (*old_)[*field].value_or("") : "";
  }

  bool changes(std::string_view name) const { return (*this)[name] != before(name); }

 private:
  const Write& write_;
  const Record* old_;
};

void check_window(const model::ObjectSchema& object, const WrittenRow& row) {
  const auto from = base::parse_instant(row["valid_from"]);
  const auto until = base::parse_instant(row["valid_until"]);
  if (from && until && *until <= *from) {
    throw api::validation_failed({{object.find("valid_until"), "invalid_date", "A window must end after it begins."}});
  }
}

void check_binding(const Context& context, const WrittenRow& row) {
  const catalog::Position* position = context.catalog.position(row["position_id"]);
  const catalog::Set* set = context.catalog.set(row["permission_set_id"]);
  if (position != nullptr && position->name == "everyone" && set != nullptr && !set->definition.is_low_privilege()) {
    deny(fmt::format("'{}' grants too much to be given to everyone.", set->definition.name));
  }
}

// The grant that makes a platform admin. Since none can touch their own, one always remains.
void protect_admin_grant(const Context& context, std::string_view organization, const std::string& set_id,
                         std::string_view user_id) {
  const catalog::Set* set = context.catalog.set(set_id);
  if (!organization.empty() || set == nullptr || set->definition.name != "admin_full_access") return;
  if (!context.caller.is_platform_admin() || user_id == context.caller.user_id()) {
    deny("A platform admin's grant can be changed only by another platform admin.");
  }
}

}  // namespace

void check_system_write(const Context& context, const Write& write, const Record* old) {
  const model::ObjectSchema& object = write.object();
  const WrittenRow row(write, old);
  check_window(object, row);

  const std::string_view user_field = object.system->user_field;
  if (!user_field.empty() && row[user_field] != context.caller.user_id() && !context.caller.rights(object).modify_all) {
    deny(fmt::format("You may write only your own rows of '{}'.", object.name));
  }
  if (object.name == "sys_user_position" && base::has_word(auth::kImplicitPositions, row["position"])) {
    deny(fmt::format("The position '{}' follows from who a user is, and cannot be assigned.", row["position"]));
  }
  if (object.name == "sys_api_key" && row.changes("revoked") && row["revoked"] != "1")
    deny("A revoked key stays revoked. Make a new one.");
  if (object.name == "sys_position_permission_set") check_binding(context, row);
  if (object.name == "sys_position" && old != nullptr && row.changes("name"))
    deny("A position keeps its name, which its assignments hold.");
  if (object.name == "sys_user_permission_set" && old != nullptr) {
    protect_admin_grant(context, row["organization_id"], row.before("permission_set_id"), row.before("user_id"));
    protect_admin_grant(context, row["organization_id"], row["permission_set_id"], row.before("user_id"));
  }
  if (object.name == "sys_permission_set") {
    for (const auto& [field, value] : write.values) {
      if (field->name != "active" && row.changes(field->name) && !context.defines_sets) refuse_set_definition();
    }
    if (old != nullptr && row.changes("name"))
      deny("A permission set keeps its name, which is that of its metadata item.");
    if (row["name"] == "admin_full_access" && row["active"] != "1")
      deny("Switching this set off would lock every admin out.");
  }
}

void check_system_delete(const Context& context, const model::ObjectSchema& object, const Record& old) {
  const auto value = [&](std::string_view field) { return old[*object.find(field)].value_or(""); };
  if (object.name == "sys_permission_set" && !context.defines_sets) refuse_set_definition();
  if (object.name == "sys_user_permission_set")
    protect_admin_grant(context, value("organization_id"), value("permission_set_id"), value("user_id"));
  if (object.name == "sys_comment" && value("author_id") != context.caller.user_id() &&
      !context.caller.rights(object).modify_all && !context.caller.is_organization_admin())
    deny("Only its author or an admin may delete a comment.");
  if (object.name == "sys_position" && context.catalog.item("position", value("name")) != nullptr) {
    deny("This position is a metadata item, so only /meta/position can delete it.");
  }
}

}  // namespace lockstep::plan
