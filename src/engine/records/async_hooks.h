#pragma once

#include "engine/records/runner.h"

namespace lockstep::engine {

// Runs asynchronous hooks. Each is a task that commits with the write that fired it, and has one transaction of its
// own, with the rights that its user has by then.
class AsyncHooks final : public TaskKind {
 public:
  explicit AsyncHooks(Runner& runner);  // The runner must outlive this.

  void run(HeldTask& held, TaskTerms& terms) override;

 private:
  Runner& runner_;
};

}  // namespace lockstep::engine
