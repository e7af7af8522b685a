#include "replica/heartbeat.h"

#include <algorithm>

#include "base/log.h"
#include "base/metrics.h"
#include "store/replicas.h"

namespace lockstep::replica {
namespace {

// Between two reports, so that a storm of changes causes few. Each failure doubles it, up to four seconds.
constexpr std::chrono::milliseconds kPause{250};
constexpr int kMaxDoublings = 4;

}  // namespace

Heartbeat::Heartbeat(Follower& follower, sql::Dialect dialect, Write write)
    : follower_(follower), dialect_(dialect), write_(std::move(write)) {
  report();
  task_.spawn([this] { run(); });
}

Heartbeat::~Heartbeat() {
  is_stopping_ = true;
  stop_.set();
  follower_.moved().ring();
  task_.wait();
  if (failures_ > 0) return;  // The row will lapse. Another try would most likely only delay the exit.
  try {
    write_({store::remove_replica()});
  } catch (const std::exception& error) {
    log::debug("could not leave the list of replicas: {}", error.what());
  }
}

void Heartbeat::run() {
  while (!stop_.wait(net::after(kPause * (1 << std::min(failures_, kMaxDoublings))))) {
    if (failures_ == 0) await_move();
    if (!is_stopping_) report();
  }
}

void Heartbeat::await_move() {
  for (;;) {
    const std::uint64_t rings = follower_.moved().count();
    if (is_stopping_ || follower_.snapshot()->cursor != reported_) return;
    if (!follower_.moved().wait(rings, reported_at_ + store::kReportInterval)) return;
  }
}

void Heartbeat::report() {
  const store::Cursor cursor = follower_.snapshot()->cursor;
  sql::Statements statements;
  // Only a boot adds a row, so sweeping at each boot bounds the table.
  if (!reported_) statements.push_back(store::remove_lapsed_replicas(follower_.now()));
  statements.push_back(store::report_replica(dialect_, started_at_, cursor.position));
  try {
    write_(statements);
    reported_ = cursor;
    reported_at_ = net::Clock::now();
    failures_ = 0;
    has_warned_ = false;
  } catch (const std::exception& error) {
    ++failures_;
    metrics::heartbeat_failures.add();
    if (net::Clock::now() > reported_at_ + store::kReplicaLapse && !std::exchange(has_warned_, true)) {
      log::warn("this replica cannot report itself, so /api/v1/cluster leaves it out: {}", error.what());
    } else {
      log::debug("could not report to the list of replicas: {}", error.what());
    }
  }
}

}  // namespace lockstep::replica
