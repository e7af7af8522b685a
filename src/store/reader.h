#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "net/sync.h"
#include "store/change_log.h"
#include "store/driver.h"
#include "store/trace.h"

namespace lockstep::store {

// The outcome of a read, and the state of the change log after it.
struct Checked {
  Results results;
  std::shared_ptr<const LogPage> page;
};

// Sends reads together with the check. Any fiber may use it.
//
// Reads in the batch lane that arrive while the database is busy go out together, on one connection and with one
// check. A batch takes no more members once it is sent, so a request never rests on a check that is older than it.
class Reader {
 public:
  explicit Reader(Driver& driver);  // The driver must outlive this.

  // `since` is the position from which the page of the log must start. The batch lane takes at most one statement,
  // whose cost must be bounded, and no stream. Suspends. Throws Unavailable if the check could not be made.
  Checked read(const sql::Statements& statements, Lane lane, std::int64_t since, Trace& trace,
               const Stream* stream = nullptr);

 private:
  struct Member {
    const sql::Statement* statement = nullptr;
    Checked outcome;
    bool must_run_alone = false;
  };

  struct Batch {
    std::vector<Member*> members;
    std::int64_t since = 0;
    std::exception_ptr thrown;
    net::Event done;
  };

  Checked read_alone(const Round& statements, Lane lane, std::int64_t since, const Stream* stream);
  void join_batch(Member& member, std::int64_t since);
  void lead(const std::shared_ptr<Batch>& batch, std::unique_lock<std::mutex>& lock);
  void run(const Batch& batch);

  Driver& driver_;
  std::mutex mutex_;
  std::shared_ptr<Batch> gathering_;
  std::size_t in_flight_ = 0;
  net::Condition landed_;
};

}  // namespace lockstep::store
