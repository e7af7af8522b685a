#pragma once

#include "engine/flows/run_progress.h"
#include "engine/transaction/unit_of_work.h"

namespace lockstep::engine {

// The context in which a flow's nodes run. `caller` must outlive it.
plan::Context node_context(const plan::Context& context, const auth::Caller& caller, base::Instant now);

// The task's user, or the system on their behalf.
auth::Caller caller_of(const model::Flow& flow, const plan::Context& context);

// What a run begins with: its record gains the fields that the database gave it, and the lookups that the flow expands.
// Suspends.
flow::RunInput complete_input(UnitOfWork& unit, const plan::Context& context, const model::Flow& flow, FlowStart start);

}  // namespace lockstep::engine
