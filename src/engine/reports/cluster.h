#pragma once

#include "json/value.h"
#include "replica/gate.h"

namespace lockstep::engine {

// For a platform admin: the head of the change log, and the replicas as each last reported itself.
json::Object describe_cluster(View& view);

}  // namespace lockstep::engine
