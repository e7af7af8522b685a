#include "plan/system_rules.h"

#include <fmt/core.h>

#include "api/refusal.h"

namespace lockstep::plan {
namespace {

[[noreturn]] void deny(const std::string& message) { throw Error(errors::kPermissionDenied, message); }

[[noreturn]] void refuse_set_definition() {
  throw NotBuilt("defining a permission set through /data; use /meta/permission/:name");
}

// The row as it would be after the write.
class Outcome {
 public:
  Outcome(const Write& write, const Record* old) : write_(write), old_(old) {}

  std::string operator[](std::string_view name) const {
    const Assignment* assigned = write_.find(name);
    return assigned != nullptr ? assigned->value.value_or("") : before(name);
  }

  std::string before(std::string_view name) const {
    const model::Field* field = write_.object().find(name);
    return old_ != nullptr && field != nullptr ? (*old_)[*field].value_or("") : "";
  }

  bool changes(std::string_view name) const { return (*this)[name] != before(name); }

 private:
  const Write& write_;
  const Record* old_;
};

void check_window(const model::Object& object, const Outcome& row) {
  const auto from = base::parse_instant(row["valid_from"]);
  const auto until = base::parse_instant(row["valid_until"]);
  if (from && until && *until <= *from) {
    throw api::validation_failed({{object.find("valid_until"), "invalid_date", "A window must end after it begins."}});
  }
}

void check_binding(const Context& context, const Outcome& row) {
  const catalog::Position* position = context.catalog.position(row["position_id"]);
  const catalog::Set* set = context.catalog.set(row["permission_set_id"]);
  if (position != nullptr && position->name == "everyone" && set != nullptr && !set->definition.is_low_privilege()) {
    deny(fmt::format("'{}' grants too much to be given to everyone.", set->definition.name));
  }
}

}  // namespace

void check_system_write(const Context& context, const Write& write, const Record* old) {
  const model::Object& object = write.object();
  const Outcome row(write, old);
  check_window(object, row);

  const std::string_view user_field = object.system->user_field;
  if (!user_field.empty() && row[user_field] != context.caller.user_id() && !context.caller.rights(object).modify_all) {
    deny(fmt::format("You may write only your own rows of '{}'.", object.name));
  }
  if (object.name == "sys_user_position" && base::has_word(auth::kImplicitPositions, row["position"])) {
    deny(fmt::format("The position '{}' follows from who a user is, and cannot be assigned.", row["position"]));
  }
  if (object.name == "sys_position_permission_set") check_binding(context, row);
  if (object.name == "sys_position" && row.before("managed_by") == "platform" && row.changes("name")) {
    deny("A built-in position keeps its name.");
  }
  if (object.name == "sys_permission_set") {
    for (const auto& [field, value] : write.values) {
      if (field->name != "active" && row.changes(field->name)) refuse_set_definition();
    }
    if (row["name"] == "admin_full_access" && row["active"] != "1")
      deny("Switching this set off would lock every admin out.");
  }
}

void check_system_delete(const model::Object& object, const Record& old) {
  if (object.name == "sys_permission_set") refuse_set_definition();
  if (object.name == "sys_position" && old[*object.find("managed_by")] == "platform")
    deny("A built-in position cannot be deleted.");
}

}  // namespace lockstep::plan
