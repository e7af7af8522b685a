#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "auth/caller.h"
#include "json/value.h"
#include "sql/statement.h"
#include "store/rows.h"

// The setup: what decides how items act, and is no item. Pull and push carry it as entries of four types.
//
//   package       {manifest, enabled, items}        a package that was made at run time, and its items as TYPE/NAME
//   position_row  {position, label, description}    a position that was made through /data
//   binding       {position, permissionSet, bound}  `bound` is false for a default set that `everyone` has lost
//   switch        {type, item, active}              a set, a position, an action or a flow that is switched off
//
// What follows from the items alone has no entry. So a new server has none that a push could conflict with, and
// deleting an entry goes back to how the items would have it.
namespace lockstep::engine {

using SetupKey = std::pair<std::string, std::string>;  // A type and a name.
using Setup = std::map<SetupKey, json::Value>;

// The name of an entry, which follows from its body and can be that of a file.
std::string setup_name(std::string_view type, const json::Value& body);

// The last of them is store::select_live().
sql::Statements select_setup();

// From their results. `default_sets` are those that `everyone` holds unless an admin says otherwise.
Setup read_setup(std::span<const store::Rows> found, const std::set<std::string>& default_sets,
                 const auth::Caller& caller);

// The sets of a catalog that are such.
std::set<std::string> default_sets_in(const catalog::Catalog& catalog);

}  // namespace lockstep::engine
