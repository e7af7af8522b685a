#include "engine/runner.h"

#include "base/log.h"
#include "engine/hook_calls.h"

namespace lockstep::engine {

void Runner::run_and_defer(Call& call, std::string_view object, int depth,
                           base::FunctionRef<void(Unit&, const plan::Context&)> attempt) {
  std::vector<DeferredHook> deferred = fence_.run(call, [&](View& view) {
    Unit unit(view, sandbox_, depth);
    try {
      attempt(unit, context_of(view));
      unit.finish();
    } catch (const store::SqlError& error) {
      if (!error.is(store::Failure::Kind::schema_mismatch)) throw;
      log::warn("a table that '{}' needs does not match its definition: {}", object, error.what());
      throw plan::broken_object(object, "Its table, or that of an object it refers to, does not match the definition.");
    }
    return std::move(unit.deferred());
  });
  for (DeferredHook& hook : deferred) start(call.credential, std::move(hook));
}

// When too many are waiting, whoever fires another runs it, so that none is lost and memory stays bounded.
void Runner::start(const auth::Credential& credential, DeferredHook hook) {
  auto place = std::make_shared<net::Semaphore::Permit>(waiting_.try_acquire());
  if (!*place) return run_deferred(credential, hook);
  fibers_.spawn([this, place, credential, hook = std::move(hook)] {
    const net::Semaphore::Permit turn = running_.acquire();
    run_deferred(credential, hook);
  });
}

void Runner::run_deferred(const auth::Credential& credential, const DeferredHook& hook) {
  try {
    Call call{credential};
    run_and_defer(call, hook.context["object"].string(), hook.depth,
                  [&](Unit& unit, const plan::Context& context) { run_deferred_hook(unit, context, hook); });
  } catch (const std::exception& error) {
    log::warn("the asynchronous hook '{}' failed: {}", hook.name, error.what());
  }
}

}  // namespace lockstep::engine
