#pragma once

#include "engine/records/runner.h"

namespace lockstep::engine {

// Runs the attempts of jobs. A task lasts through a job's retries, so the next tick is passed over until it has ended.
class JobRunner final : public TaskKind {
 public:
  JobRunner(Runner& runner, TaskQueue::Claims claims);  // The runner must outlive this.

  void run(HeldTask& held, TaskTerms& terms) override;
  sql::Statements on_cancel(View& view, const Task& task) override;

 private:
  Runner& runner_;
};

}  // namespace lockstep::engine
