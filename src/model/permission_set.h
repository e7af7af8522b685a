#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "model/issue.h"

namespace lockstep::model {

struct ObjectRights {
  bool read = false;
  bool create = false;
  bool edit = false;
  bool remove = false;
  bool transfer = false;
  bool export_records = false;
  bool view_all = false;
  bool modify_all = false;

  ObjectRights& operator|=(const ObjectRights& other);
  json::Object to_json() const;
};

struct FieldRights {
  bool readable = true;
  bool editable = true;
};

struct PermissionSet {
  std::string name;
  base::StringMap<ObjectRights> objects;                 // `*` covers every object.
  base::StringMap<base::StringMap<FieldRights>> fields;  // By object, then by field.
  std::vector<std::string> system_permissions;
  json::Object tabs;

  // Objects that this set restricts in a way that cannot be enforced. Its holders are refused them; `*` is all.
  std::vector<std::string> closed_objects;

  // Whether it may be given to every user at once.
  bool is_low_privilege() const;
};

// Adds what is wrong with the definition to `issues`. If anything is, the set grants nothing and closes everything.
PermissionSet compile_permission_set(const json::Value& body, Issues& issues);

}  // namespace lockstep::model
