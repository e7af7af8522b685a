#pragma once

#include "engine/records/runner.h"

namespace lockstep::engine {

// The ticks of time-relative flows. A sweep pages through the rows in a flow's window, and queues a start for each that
// has had none today, in the transaction that takes the row's key for the day.
class DateSweeps final : public TaskKind {
 public:
  DateSweeps(Runner& runner, TaskQueue::Claims claims);  // The runner must outlive this.

  void run(HeldTask& held, TaskTerms& terms) override;

 private:
  Runner& runner_;
};

}  // namespace lockstep::engine
