#pragma once

#include "engine/records/api_surface.h"

// The results of the MCP tools that need only the catalog. They show no field that the caller may not read, and throw
// Error for a refusal.
namespace lockstep::rest::mcp {

// The prefix is reserved and no stored item can take it, so this holds under every catalog.
inline bool is_system_object(std::string_view name) { return name.starts_with("sys_"); }

json::Object list_objects(const plan::Context& context);
json::Object describe_object(const plan::Context& context, std::string_view name);

// `site` is `formula` or `validation`.
json::Object validate_expression(const plan::Context& context, std::string_view object, const std::string& source,
                                 std::string_view site);

json::Object list_actions(const plan::Context& context);

// The object, or `global`, of the one exposed action of this name. `object` may be empty.
std::string object_of_action(const plan::Context& context, std::string_view action, std::string_view object);

}  // namespace lockstep::rest::mcp
