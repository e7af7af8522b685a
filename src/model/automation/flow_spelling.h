#pragma once

#include "base/function_ref.h"
#include "json/value.h"

// A flow's definition as JSON, whether or not it is sound.
namespace lockstep::model {

// Visits each node, and after it those in its regions.
void for_each_node(json::Value& graph, base::FunctionRef<void(json::Object& node)> visit);

// With older names of keys and types replaced by today's, and with the defaults of the flow, its variables and edges.
json::Value in_full_spelling(json::Value flow);

// Takes out what may hold a credential: the id and secret of an inbound hook, and all that a call to another system
// sends.
void hide_flow_secrets(json::Value& flow);

}  // namespace lockstep::model
