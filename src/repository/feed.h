#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>

#include "repository/repository.h"

namespace lockstep::repository {

// Makes watches from an append-only log. A watch is only a position in the log, so replay and live delivery are the
// same reads: there is no handover at which an event could be lost or doubled, and a slow reader holds one page.
// Any thread may use it.
class Feed {
 public:
  using Position = std::size_t;  // Starts at 0. The unit is the log's own.

  struct Page {
    std::vector<Event> events;
    Position next = 0;
  };

  // Reads a bounded page from `from`, which is below `end`. It must advance, not pass `end`, or throw.
  using Reader = std::function<Page(Position from, Position end)>;

  explicit Feed(Reader reader) : reader_(std::move(reader)) {}

  // Announces that everything before `end` is committed.
  void publish(Position end);

  // The watch times out only at the end of the log. After it throws, it tries the same page again.
  std::unique_ptr<Watch> watch(const WatchFilter& filter, std::optional<std::int64_t> since);

 private:
  class Cursor;

  // The end of the log, once it is past `position` or the deadline has come.
  Position wait_past(Position position, std::chrono::steady_clock::time_point deadline);

  const Reader reader_;
  std::mutex mutex_;
  std::condition_variable grown_;
  Position end_ = 0;
};

// When a wait that starts now ends. A timeout of any size is safe.
std::chrono::steady_clock::time_point deadline_after(std::chrono::milliseconds timeout);

}  // namespace lockstep::repository
