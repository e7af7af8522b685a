#pragma once

#include "model/artifact/artifact.h"

// The keys of an artifact that make no items.
namespace lockstep::model {

inline constexpr std::string_view kKeysWithoutItems =
    "$schema manifest packages i18n translations functions runtimeModule requires datasourceMapping api server plugins "
    "devPlugins tiers";

// The artifact with whatever its `packages` hold, and it does not repeat, moved to the top.
json::Object flatten_packages(const json::Value& file);

// Adds the unsupported parts and the faults of those keys, in a flattened artifact.
// Its objects learn their datasources.
void check_keys(json::Object& file, Artifact& artifact);

}  // namespace lockstep::model
