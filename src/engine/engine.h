#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "engine/accounts/sessions.h"
#include "engine/accounts/users.h"
#include "engine/imports/import_jobs.h"
#include "engine/metadata/item_writes.h"
#include "engine/metadata/watches.h"
#include "engine/records/record_reads.h"
#include "engine/records/record_writes.h"

namespace lockstep::engine {

// The use cases of one replica that keep state or enter the fence themselves. The others are functions of a View.
struct Engine {
  // `without` holds the kinds of automation that the operator has agreed to go without.
  Engine(replica::Fence& replica_fence, replica::Follower& follower, std::vector<std::string> without,
         const api::Limits& limits);

  replica::Fence& fence;  // It runs those others.
  Passwords passwords{fence.config().passwords.queue};
  Users users{fence, passwords};
  Sessions sessions{fence, passwords};
  Runner runner{fence};
  net::Workers file_workers{2};  // They read and write the files of imports and exports.
  RecordReads record_reads;
  ItemWrites item_writes;
  RecordWrites record_writes{runner, item_writes};
  Imports imports;
  ImportJobs import_jobs{fence, imports, record_writes};
  Watches watches;
  std::atomic<bool> is_leaving = false;  // The replica has been told to stop.
};

}  // namespace lockstep::engine
