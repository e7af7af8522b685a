#include "engine/flows/automation.h"

#include "engine/flows/job_table.h"

namespace lockstep::engine {

Automation::Automation(Runner& runner, replica::Follower& follower, Pruning& pruning, outbound::HttpClient& client,
                       const RunsAutomation& what_runs)
    : runs(what_runs),
      http_node(nodes, client),
      flows(runner, nodes, claims_if(runs.flows)),
      calls(runner, flows, runs.flows),
      sweeps(runner, claims_if(runs.flows)),
      jobs(runner, claims_if(runs.jobs)),
      schedules(runner, follower, runs) {
  if (runs.flows) runner.add_effect(effect);
  for (const std::vector<OldRows>& tables : {run_table::old_rows(), job_table::old_rows()}) {
    for (const OldRows& rows : tables) pruning.add(rows);
  }
}

}  // namespace lockstep::engine
