#include "engine/engine.h"

#include "engine/accounts/sessions.h"
#include "engine/accounts/users.h"
#include "engine/imports/import_jobs.h"
#include "engine/imports/imports.h"
#include "engine/metadata/item_writes.h"
#include "engine/metadata/watches.h"
#include "engine/records/record_reads.h"
#include "engine/records/record_writes.h"
#include "engine/records/runner.h"
#include "net/workers.h"

namespace lockstep::engine {

// Each may use those before it.
struct Engine::UseCases {
  UseCases(replica::Fence& replica_fence, replica::Follower& follower, std::vector<std::string> without,
           const api::Limits& limits)
      : fence(replica_fence),
        record_reads(runner, file_workers, limits),
        item_writes(fence, std::move(without)),
        imports(runner, file_workers, limits),
        watches(fence, follower) {}

  replica::Fence& fence;
  Passwords passwords{fence.config().passwords.queue};
  Users users{fence, passwords};
  Sessions sessions{fence, passwords};
  Runner runner{fence};
  net::Workers file_workers{2};
  RecordReads record_reads;
  ItemWrites item_writes;
  RecordWrites record_writes{runner, item_writes};
  Imports imports;
  ImportJobs import_jobs{fence, imports, record_writes};
  Watches watches;
};

Engine::Engine(replica::Fence& replica_fence, replica::Follower& follower, std::vector<std::string> without,
               const api::Limits& limits)
    : use_cases_(std::make_unique<UseCases>(replica_fence, follower, std::move(without), limits)),
      fence(replica_fence),
      users(use_cases_->users),
      sessions(use_cases_->sessions),
      runner(use_cases_->runner),
      file_workers(use_cases_->file_workers),
      record_reads(use_cases_->record_reads),
      item_writes(use_cases_->item_writes),
      record_writes(use_cases_->record_writes),
      imports(use_cases_->imports),
      import_jobs(use_cases_->import_jobs),
      watches(use_cases_->watches) {}

Engine::~Engine() = default;

}  // namespace lockstep::engine
