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
    : follower_(follower),
      dialect_(dialect),
      write_(std::move(write)),
      task_(
          "the heartbeat", {.interval = kPause, .pause = kPause}, [this] { report_if_due(); }, &follower.moved()) {
  task_.step_now();
}

Heartbeat::~Heartbeat() {
  task_.stop();
  if (failures_ > 0) return;  // The row will lapse. Another try would most likely only delay the exit.
  try {
    write_({store::remove_replica()});
  } catch (const std::exception& error) {
    log::debug("could not leave the list of replicas: {}", error.what());
  }
}

void Heartbeat::report_if_due() {
  const auto time_left = [&] { return reported_at_ + store::kReportInterval - net::Clock::now(); };
  if (failures_ > 0 || follower_.snapshot()->cursor != reported_ || time_left() <= net::Clock::duration::zero())
    report();

  const net::Clock::duration pause = kPause * (1 << std::min(failures_, kMaxDoublings));
  task_.set_pace({.interval = failures_ > 0 ? pause : time_left(), .pause = pause});
}

void Heartbeat::report() {
  const store::Cursor cursor = follower_.snapshot()->cursor;
  sql::Statements statements;
  // Only a boot adds a row, so sweeping at each boot bounds the table.
  if (!reported_) statements.push_back(store::remove_lapsed_replicas(follower_.clock().latest()));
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
