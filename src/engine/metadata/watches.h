#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "replica/gate.h"
#include "store/event_cursor.h"

namespace lockstep::engine {

struct WatchRequest {
  repository::WatchFilter filter;
  std::optional<std::int64_t> since;
  std::optional<std::string> cursor;  // From an earlier stream. It outranks `since`.
};

// What a watcher is sent at one time.
struct WatchBatch {
  std::vector<store::Recorded> events;
  std::optional<store::EventCursor> bookmark;  // Everything up to it has been sent.
};

// Streams of the metadata history. Replay and live events are the same read of the durable history from a cursor, so
// there is no seam between them. The follower only says when reading is worth it.
class Watches {
 public:
  struct Stream {
    repository::WatchFilter filter;
    store::EventCursor cursor;
  };

  Watches(replica::Fence& fence, replica::Follower& follower) : fence_(fence), follower_(follower) {}

  // Suspends. Throws Error if the caller may not watch, or the history does not hold the starting point.
  Stream open(Call& call, const WatchRequest& request);

  // Suspends until `send` returns false or stop() is called. Throws Error when the stream cannot go on without a gap
  // or without proof that the caller may still watch.
  void follow(Call& call, Stream stream, base::FunctionRef<bool(const WatchBatch&)> send);

  // Ends every stream, for a drain.
  void stop();

 private:
  // One read of the history, for all the watchers that stand at the same cursor.
  struct SharedPage {
    net::Latch done;
    std::shared_ptr<const store::EventPage> page;  // Null if the read failed.
  };

  std::shared_ptr<const store::EventPage> next_page(Call& call, const Stream& stream, const replica::Basis& basis);
  void await_news(const Call& call, const replica::Basis& seen, net::Deadline deadline);

  replica::Fence& fence_;
  replica::Follower& follower_;
  std::atomic<bool> is_stopping_ = false;

  std::mutex mutex_;
  std::shared_ptr<const catalog::Catalog> shared_as_of_;
  std::map<std::string, std::shared_ptr<SharedPage>> shared_;  // By scope and cursor.
};

}  // namespace lockstep::engine
