#pragma once

#include <string_view>
#include <vector>

#include "json/value.h"
#include "model/objects/object.h"

namespace lockstep::model {

// The package that the server's own objects, permission sets and positions belong to.
inline constexpr std::string_view kPlatformPackage = "lockstep.platform";

struct SystemObject {
  json::Value body;
  SystemTraits traits;
};

// The system tables as /data and /meta show them. A column that holds a credential is not a field, so no route can
// reach it.
const std::vector<SystemObject>& system_objects();

}  // namespace lockstep::model
