#pragma once

#include "engine/flows/app_functions.h"
#include "engine/flows/date_sweeps.h"
#include "engine/flows/flow_calls.h"
#include "engine/flows/flow_effect.h"
#include "engine/flows/http_node.h"
#include "engine/flows/job_runner.h"
#include "engine/flows/record_nodes.h"
#include "engine/flows/schedules.h"

namespace lockstep::engine {

// Flows and jobs, wired to the one write path and the one queue. Later features add their types of node to `nodes`.
struct Automation {
  // The references must outlive this.
  Automation(Runner& runner, replica::Follower& follower, Pruning& pruning, outbound::HttpClient& client,
             const RunsAutomation& what_runs);

  const RunsAutomation runs;
  NodeRegistry nodes;
  const RecordNodes record_nodes{nodes};
  const ScriptNode script_node{nodes};
  const HttpNode http_node;
  const FlowEffect effect{};
  FlowRunner flows;
  FlowCalls calls;
  DateSweeps sweeps;
  JobRunner jobs;
  Schedules schedules;
};

}  // namespace lockstep::engine
