#include "repository/feed.h"

#include <algorithm>
#include <deque>

namespace lockstep::repository {
namespace {

bool matches(const WatchFilter& filter, const Event& event) {
  return (filter.org.empty() || filter.org == event.ref.org) &&
         (filter.type.empty() || filter.type == event.ref.type) &&
         (filter.name.empty() || filter.name == event.ref.name || filter.name == event.previous_name);
}

}  // namespace

class Feed::Cursor final : public Watch {
 public:
  Cursor(Feed& feed, WatchFilter filter, std::int64_t since, Position position)
      : feed_(feed), filter_(std::move(filter)), since_(since), position_(position) {}

  std::optional<Event> next(std::chrono::milliseconds timeout) override {
    const auto deadline = deadline_after(timeout);
    while (ready_.empty()) {
      const Position end = feed_.wait_past(position_, deadline);
      if (end == position_) return std::nullopt;
      Page page = feed_.reader_(position_, end);
      for (Event& event : page.events) {
        if (event.seq > since_ && matches(filter_, event)) ready_.push_back(std::move(event));
      }
      position_ = page.next;
    }
    Event event = std::move(ready_.front());
    ready_.pop_front();
    return event;
  }

 private:
  Feed& feed_;
  const WatchFilter filter_;
  const std::int64_t since_;
  Position position_;
  std::deque<Event> ready_;
};

void Feed::publish(Position end) {
  const std::lock_guard lock(mutex_);
  end_ = end;
  grown_.notify_all();
}

std::unique_ptr<Watch> Feed::watch(const WatchFilter& filter, std::optional<std::int64_t> since) {
  const std::lock_guard lock(mutex_);
  return std::make_unique<Cursor>(*this, filter, since.value_or(0), since ? 0 : end_);
}

Feed::Position Feed::wait_past(Position position, std::chrono::steady_clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  grown_.wait_until(lock, deadline, [&] { return end_ > position; });
  return end_;
}

std::chrono::steady_clock::time_point deadline_after(std::chrono::milliseconds timeout) {
  using std::chrono::milliseconds;
  return std::chrono::steady_clock::now() + std::clamp<milliseconds>(timeout, milliseconds(0), std::chrono::years(100));
}

}  // namespace lockstep::repository
