#include "repository/tree_monitor.h"

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>
#include <system_error>
#include <thread>

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "repository/feed.h"

namespace lockstep::repository {
namespace {

using std::chrono::milliseconds;
using std::chrono::steady_clock;

constexpr std::uint32_t kChanges = IN_CREATE | IN_CLOSE_WRITE | IN_DELETE | IN_MOVE | IN_ONLYDIR;

// An editor may save by moving the old file away and writing a new one. This is time for it to finish.
constexpr milliseconds kSettle{25};

}  // namespace

TreeMonitor::TreeMonitor(const FileTree& tree, milliseconds sweep_interval, bool use_inotify)
    : tree_(tree),
      sweep_interval_(sweep_interval),
      inotify_(use_inotify ? ::inotify_init1(IN_NONBLOCK | IN_CLOEXEC) : -1),
      wakeup_(::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)),
      next_sweep_(deadline_after(sweep_interval)) {
  if (wakeup_.get() < 0) throw std::system_error(errno, std::generic_category(), "eventfd");
  watch_directories();
}

std::optional<TreeMonitor::Suspects> TreeMonitor::wait() {
  std::array<pollfd, 2> sources{{{inotify_.get(), POLLIN, 0}, {wakeup_.get(), POLLIN, 0}}};
  const std::int64_t until_sweep = std::chrono::ceil<milliseconds>(next_sweep_ - steady_clock::now()).count();
  ::poll(sources.data(), sources.size(), static_cast<int>(std::clamp<std::int64_t>(until_sweep, 0, INT_MAX)));

  eventfd_t wakeups = 0;
  Suspects suspects{.everything = ::eventfd_read(wakeup_.get(), &wakeups) == 0 || steady_clock::now() >= next_sweep_};
  if (stopped_) return std::nullopt;
  if (sources[0].revents != 0) {
    std::this_thread::sleep_for(kSettle);
    read_notifications(suspects);
  }
  if (suspects.everything) {
    watch_directories();  // Before the sweep, so that no change falls between the two.
    next_sweep_ = deadline_after(sweep_interval_);
  }
  return suspects;
}

void TreeMonitor::sweep_soon() { ::eventfd_write(wakeup_.get(), 1); }

void TreeMonitor::stop() {
  stopped_ = true;
  sweep_soon();
}

void TreeMonitor::watch_directories() {
  if (inotify_.get() < 0) return;
  ::inotify_add_watch(inotify_.get(), tree_.root().c_str(), kChanges);
  type_by_watch_.clear();
  for (const std::string& type : tree_.types()) {
    const int watch = ::inotify_add_watch(inotify_.get(), (tree_.root() / type).c_str(), kChanges);
    if (watch >= 0) type_by_watch_[watch] = type;
  }
}

void TreeMonitor::read_notifications(Suspects& suspects) {
  std::vector<char> buffer(65'536);
  const ssize_t size = ::read(inotify_.get(), buffer.data(), buffer.size());
  for (const char* at = buffer.data(); at - buffer.data() < size;) {
    inotify_event header{};
    std::memcpy(&header, at, sizeof header);
    at += sizeof header;
    const std::string_view file_name(at, ::strnlen(at, header.len));
    at += header.len;

    const auto type = type_by_watch_.find(header.wd);
    if (type == type_by_watch_.end()) {
      suspects.everything = true;  // The root changed, or the queue overflowed.
    } else if (auto name = item_name_of(file_name)) {
      suspects.refs.insert({tree_.org(), type->second, std::move(*name)});
    }
  }
}

}  // namespace lockstep::repository
