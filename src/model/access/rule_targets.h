#pragma once

#include <string>
#include <vector>

#include "model/access/permission_set.h"
#include "model/objects/object.h"
#include "model/platform/item_type.h"

// Field rules and row policies name objects and fields. One whose name matches nothing protects nothing, or shuts its
// holders out, so each of these finds some way in which that happens.
namespace lockstep::model {

// Adds the rules for a field that its object does not have.
void find_misspelt_rules(const PermissionSet& set, ObjectLookup find, Issues& issues);

// What may be saved all the same, as sentences: rules and policies for an object that may be yet to come, and policies
// that admit no row because of what they name.
std::vector<std::string> doubts_about(const PermissionSet& set, ObjectLookup find);

// Adds the rules and policies that name a field which `before` has and `after` lacks. `after` is null if the object
// goes. An issue's path is the field.
void find_orphaned_rules(const PermissionSet& set, const ObjectSchema& before, const ObjectSchema* after,
                         Issues& issues);

}  // namespace lockstep::model
