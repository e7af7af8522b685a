#include "engine/records/runner.h"

#include "base/log.h"
#include "base/log_context.h"
#include "engine/records/hook_calls.h"
#include "replica/principal_loader.h"

namespace lockstep::engine {
namespace {

// The limit on depth alone would let a hook that fires itself ten times run a hundred million times.
constexpr int kMaxDeferredRuns = 1000;

// With their grants as they are now. The session that made the write may have ended.
auth::Caller user_behind(View& view, const DeferredHook& hook) {
  const sql::Statement load = replica::load_principal_of_user(view.dialect(), hook.context["user"]["id"].string());
  const std::optional<replica::LoadedPrincipal> loaded = replica::read_principal(view.look_up(load));
  if (!loaded) plan::deny("Its user has been banned or removed.");
  const auth::Caller user(loaded->principal, view.catalog(), base::now());
  return hook.is_from_system ? user.as_system() : user;
}

}  // namespace

void Runner::run_and_defer(Call& call, std::string_view object, const DeferredHook* cause,
                           base::FunctionRef<void(UnitOfWork&, const plan::Context&)> attempt) {
  std::vector<DeferredHook> deferred = fence_.run(call, [&](View& view) {
    UnitOfWork unit(view, sandbox_, cause != nullptr ? cause->depth : 0);
    try {
      if (cause == nullptr) {
        attempt(unit, context_of(view));
      } else {
        const auth::Caller user = user_behind(view, *cause);
        attempt(unit, {view.catalog(), user, base::now(), zone_of(view), view.secret_key()});
      }
      unit.finish();
    } catch (const store::SqlError& error) {
      if (!error.is(store::Failure::Kind::schema_mismatch)) throw;
      log::warn("a table that '{}' needs does not match its definition: {}", object, error.what());
      throw plan::broken_object(object, "Its table, or that of an object it refers to, does not match the definition.");
    }
    return std::move(unit.deferred());
  });
  for (DeferredHook& hook : deferred) {
    hook.runs_left = cause != nullptr ? cause->runs_left : std::make_shared<std::atomic<int>>(kMaxDeferredRuns);
    const int left = (*hook.runs_left)--;
    if (left == 0)
      log::error("asynchronous hooks have fired each other {} times; '{}' and the rest are not run", kMaxDeferredRuns,
                 hook.name);
    if (left > 0) start(std::move(hook));
  }
}

// When too many are waiting, whoever fires another runs it, so that none is lost and memory stays bounded.
void Runner::start(DeferredHook hook) {
  auto place = std::make_shared<net::Semaphore::Permit>(waiting_.try_acquire());
  if (!*place) return run_deferred(hook);
  fibers_.spawn(log::for_this_request([this, place, hook = std::move(hook)] {
    const net::Semaphore::Permit turn = running_.acquire();
    run_deferred(hook);
  }));
}

void Runner::run_deferred(const DeferredHook& hook) {
  try {
    Call call;
    run_and_defer(call, hook.context["object"].string(), &hook,
                  [&](UnitOfWork& unit, const plan::Context& context) { run_deferred_hook(unit, context, hook); });
  } catch (const std::exception& error) {
    log::warn("the asynchronous hook '{}' failed: {}", hook.name, error.what());
  }
}

}  // namespace lockstep::engine
