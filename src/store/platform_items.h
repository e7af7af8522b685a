#pragma once

#include "json/value.h"

namespace lockstep::store {

// The permission sets and positions that come with a database of this format: lists of bodies, by type.
json::Value platform_items(int format);

}  // namespace lockstep::store
