#pragma once

#include <string>

#include "engine/metadata/item_writes.h"

// The definitions under /automation. They are the `flow` items of /meta, so both routes are one store. Each gives the
// reply's data, and throws Error for a refusal. Run those that take a View through the fence.
namespace lockstep::engine {

json::Object list_flows(const View& view);
json::Value get_flow(const View& view, std::string_view name);

// A flow is bound if it is on, has a trigger, and this replica runs flows.
json::Object describe_flows(const View& view, bool runs_flows);

json::Object toggle_flow(View& view, const std::string& name, bool is_enabled);

// `name` is empty to take that in the definition.
json::Value save_flow(replica::Fence& fence, ItemWrites& items, Call& call, std::string name, json::Value definition);
json::Object delete_flow(replica::Fence& fence, ItemWrites& items, Call& call, const std::string& name);

json::Object clone_flow(View& view, const ItemWrites& items, const std::string& name, const std::string& new_name,
                        const std::string& label);

}  // namespace lockstep::engine
