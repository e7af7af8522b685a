#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <set>

#include "repository/file.h"
#include "repository/file_tree.h"

namespace lockstep::repository {

// Says when and where to look for changes to a file tree. Inotify only makes that prompt: it can be missing, full or
// blind (on a network mount), so a sweep of everything comes due at intervals regardless.
class TreeMonitor {
 public:
  struct Suspects {
    std::set<Ref> refs;
    bool everything = false;
  };

  // `tree` must outlive this. Its root need not exist.
  TreeMonitor(const FileTree& tree, std::chrono::milliseconds sweep_interval, bool use_inotify);

  // Blocks until there is something to look at. Nothing once stopped. For one thread.
  std::optional<Suspects> wait();

  // Any thread may call these.
  void sweep_soon();
  void stop();

 private:
  void watch_directories();
  void read_notifications(Suspects& suspects);

  const FileTree& tree_;
  const std::chrono::milliseconds sweep_interval_;
  const Descriptor inotify_;  // Negative without inotify.
  const Descriptor wakeup_;
  std::atomic<bool> stopped_ = false;
  std::map<int, std::string> type_by_watch_;
  std::chrono::steady_clock::time_point next_sweep_;
};

}  // namespace lockstep::repository
