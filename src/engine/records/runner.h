#pragma once

#include "engine/transaction/unit_of_work.h"

namespace lockstep::engine {

// Runs use cases on records in the fence, and then the asynchronous hooks that they fired. Any fiber may use it.
class Runner {
 public:
  explicit Runner(replica::Fence& fence) : fence_(fence) {}

  replica::Fence& fence() { return fence_; }

  // As Fence::run(), for an attempt that takes a UnitOfWork and a plan::Context. What its scripts wrote commits when it
  // returns. The store's complaint about a table becomes an Error about `object`.
  template <typename Attempt>
  auto run(Call& call, std::string_view object, const Attempt& attempt) {
    std::optional<std::invoke_result_t<Attempt, UnitOfWork&, const plan::Context&>> result;
    run_and_defer(call, object, nullptr,
                  [&](UnitOfWork& unit, const plan::Context& context) { result.emplace(attempt(unit, context)); });
    return std::move(result).value();
  }

 private:
  void run_and_defer(Call& call, std::string_view object, const DeferredHook* cause,
                     base::FunctionRef<void(UnitOfWork&, const plan::Context&)> attempt);
  void start(DeferredHook hook);
  void run_deferred(const DeferredHook& hook);

  replica::Fence& fence_;
  scripts::Sandbox sandbox_;
  net::Semaphore waiting_{256};
  net::Semaphore running_{4};
  net::TaskGroup fibers_;  // Last, so that the hooks end before all else.
};

}  // namespace lockstep::engine
