#include "scripts/sandbox.h"

#include <unordered_map>

#include "base/scope_exit.h"
#include "net/fiber.h"
#include "scripts/pool.h"
#include "scripts/run.h"

namespace lockstep::scripts {
namespace {

// The innermost run of each of this thread's fibers that has one.
thread_local std::unordered_map<const net::Fiber*, const Seat*> innermost;

Outcome run_in(const Seat& seat, const SandboxScript& script, const json::Object& context, ScriptKind kind,
               Host& host) {
  const net::Fiber* fiber = &net::Fiber::current();
  const Seat* outer = std::exchange(innermost[fiber], &seat);
  const base::ScopeExit leave([&] {
    innermost[fiber] = outer;
    if (outer == nullptr) innermost.erase(fiber);
  });
  return Run(seat, script, kind, host).perform(context);
}

}  // namespace

struct Sandbox::State {
  explicit State(const ScriptLimits& limits) : clock(limits.clock), pool(limits) {}

  const std::chrono::milliseconds clock;
  ProcessPool pool;
};

Sandbox::Sandbox(ScriptLimits limits) : state_(std::make_unique<State>(limits)) {}

Sandbox::~Sandbox() = default;

Outcome Sandbox::run(const SandboxScript& script, const json::Object& context, ScriptKind kind, Host& host) {
  if (const auto found = innermost.find(&net::Fiber::current()); found != innermost.end()) {
    const Seat& outer = *found->second;
    return run_in({outer.lease, outer.deadline, outer.depth + 1}, script, context, kind, host);
  }
  ProcessPool::Lease lease(state_->pool);
  return run_in({lease, net::after(state_->clock)}, script, context, kind, host);
}

}  // namespace lockstep::scripts
