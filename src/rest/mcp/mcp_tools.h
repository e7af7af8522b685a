#pragma once

#include "rest/exchange.h"

// The MCP tools. Each checks its arguments, and then calls what the route of the same job calls.
namespace lockstep::rest::mcp {

// As `tools/list` gives them. They are the same for every caller and every catalog.
json::Array tool_list();

// Gives the result, which may hold verbatim JSON. Suspends, and throws Error for a refusal.
json::Value call_tool(Exchange& x, std::string_view name, const json::Object& arguments);

}  // namespace lockstep::rest::mcp
