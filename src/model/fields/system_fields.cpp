#include "model/fields/system_fields.h"

#include <array>

#include "base/text.h"

namespace lockstep::model {
namespace {

enum class Group { tenant, audit, ownership };

struct SystemField {
  std::string_view name;
  std::string_view label;
  Role role;
  Group group;
  std::string_view reference;  // Empty for a datetime.
};

constexpr auto kFields = std::to_array<SystemField>({
    {"organization_id", "Organization", Role::organization, Group::tenant, "sys_organization"},
    {"created_at", "Created At", Role::created_at, Group::audit, ""},
    {"created_by", "Created By", Role::created_by, Group::audit, "sys_user"},
    {"updated_at", "Last Modified At", Role::updated_at, Group::audit, ""},
    {"updated_by", "Last Modified By", Role::updated_by, Group::audit, "sys_user"},
    {"owner_id", "Owner", Role::owner, Group::ownership, "sys_user"},
    {"owning_business_unit_id", "Owning Business Unit", Role::business_unit, Group::ownership, "sys_business_unit"},
});

bool is_wanted(Group group, const json::Object& body) {
  const json::Value& choice = body["systemFields"];
  if (choice.is_false() || !body["external"].is_null()) return false;
  if (group == Group::ownership) return !base::has_word("none org", body["ownership"].string());
  return !choice[group == Group::tenant ? "tenant" : "audit"].is_false();
}

std::string_view type_of(const SystemField& field) { return field.reference.empty() ? "datetime" : "lookup"; }

json::Object definition_of(const SystemField& field) {
  json::Object definition{{"type", type_of(field)}, {"label", field.label}, {"required", false}};
  if (!field.reference.empty()) definition.set("reference", field.reference);
  if (field.role == Role::organization || field.role == Role::business_unit) definition.set("hidden", true);
  definition.set("readonly", field.role != Role::owner);
  definition.set("system", true);
  return definition;
}

}  // namespace

std::string derive_name_field(const json::Object& fields) {
  std::vector<std::string_view> candidates;
  for (const auto& [name, definition] : fields) {
    const FieldType* type = find_field_type(definition["type"].string());
    const bool is_text_formula =
        definition["type"].string() == "formula" && definition["returnType"].string() == "text";
    if (is_text_formula || (type != nullptr && type->can_name_record)) candidates.emplace_back(name);
  }
  for (const char* usual : {"name", "title", "subject", "label", "full_name", "display_name"}) {
    if (base::contains(candidates, usual)) return usual;
  }
  for (const std::string_view name : candidates) {
    if (name.ends_with("_name") || name.ends_with("_title") || name.starts_with("name_")) return std::string(name);
  }
  return candidates.empty() ? "" : std::string(candidates.front());
}

std::vector<FieldSchema> system_fields_of(const json::Object& definition) {
  std::vector<FieldSchema> fields{{"id", "ID", find_field_type("text"), Storage::text, Role::id}};
  for (const SystemField& wanted : kFields) {
    // An external table has only the columns that are declared. Any other row has its two times whatever the
    // definition says: `updated_at` is its version.
    const bool is_there = definition["external"].is_null()
                              ? wanted.reference.empty() || is_wanted(wanted.group, definition)
                              : !definition["fields"][wanted.name].is_null();
    if (!is_there) continue;
    const FieldType* type = find_field_type(type_of(wanted));
    fields.push_back({.name = std::string(wanted.name),
                      .label = std::string(wanted.label),
                      .type = type,
                      .storage = type->storage,
                      .role = wanted.role,
                      .readonly = wanted.role != Role::owner,
                      .reference = std::string(wanted.reference)});
  }
  return fields;
}

json::Object with_system_fields(const json::Value& body) {
  const json::Object& authored = body["fields"].object();
  std::vector<json::Member> fields;
  for (const SystemField& field : kFields) {
    if (!is_wanted(field.group, body.object()) || authored.find(field.name) != nullptr) continue;
    fields.push_back({std::string(field.name), definition_of(field)});
  }
  fields.insert(fields.end(), authored.begin(), authored.end());

  json::Object served = body.object();
  served.set("fields", json::Object(std::move(fields)));
  if (const std::string name = derive_name_field(authored); !name.empty() && body["nameField"].is_null()) {
    served.set("nameField", name);
  }
  return served;
}

json::Object without_system_fields(json::Object body, const json::Value& stored) {
  json::Value* fields = body.find("fields");
  if (fields == nullptr || !fields->is_object()) return body;
  bool was_served = false;
  for (const SystemField& field : kFields) {
    if (!(*fields)[field.name]["system"].is_true() || !stored["fields"][field.name].is_null()) continue;
    fields->edit_object().erase(field.name);
    was_served = true;
  }
  const std::string& name = body["nameField"].string();
  const bool is_derived = name == derive_name_field(stored["fields"].object()) ||
                          (was_served && name == derive_name_field(fields->object()));
  if (!name.empty() && is_derived && stored["nameField"].is_null()) body.erase("nameField");
  return body;
}

}  // namespace lockstep::model
