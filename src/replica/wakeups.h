#pragma once

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <optional>
#include <utility>

#include "net/sync.h"

namespace lockstep::replica {

// The bus within one process: what makes the poller read the log before its time. Any thread may use it.
class Wakeups {
 public:
  net::Bell& bell() { return bell_; }

  // This replica has committed something that may be in the log, after `position`.
  void note_commit(std::int64_t position) {
    {
      const std::lock_guard lock(mutex_);
      earliest_ = std::min(position, earliest_.value_or(position));
    }
    bell_.ring();
  }

  // The earliest position that was noted since the last call.
  std::optional<std::int64_t> take_commits() {
    const std::lock_guard lock(mutex_);
    return std::exchange(earliest_, std::nullopt);
  }

 private:
  net::Bell bell_;
  std::mutex mutex_;
  std::optional<std::int64_t> earliest_;
};

}  // namespace lockstep::replica
