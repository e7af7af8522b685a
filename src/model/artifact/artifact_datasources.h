#pragma once

#include "json/value.h"
#include "model/artifact/unsupported.h"

namespace lockstep::model {

// Writes into each object of a flattened artifact the datasource that `datasourceMapping` or its package gives it.
// Leaves out, as unsupported, the datasources that cannot be served and that no object uses. `manifests` are those of
// the nested packages, and then the artifact's own.
void route_objects(json::Object& file, const json::Array& manifests, UnsupportedParts& unsupported);

}  // namespace lockstep::model
