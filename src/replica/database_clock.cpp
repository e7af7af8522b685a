#include "replica/database_clock.h"

namespace lockstep::replica {
namespace {

// Twice the rate at which NTP slows a clock.
constexpr int kSlowingDivisor = 1000;

// A reading that is behind by more is taken to show that the clock was set back.
constexpr std::chrono::seconds kLongestDelay{1};

base::Instant instant_at(net::Clock::time_point at, std::chrono::nanoseconds offset) {
  return base::Instant(std::chrono::floor<std::chrono::milliseconds>(at.time_since_epoch() + offset));
}

}  // namespace

void DatabaseClock::note(base::Instant reading, net::Clock::time_point arrived) {
  const std::chrono::nanoseconds offset = reading.time_since_epoch() - arrived.time_since_epoch();
  latest_offset_.store(offset, std::memory_order_relaxed);

  const net::Clock::duration elapsed = arrived - last_arrival_.exchange(arrived, std::memory_order_relaxed);
  const std::chrono::nanoseconds slowed = smoothed_offset_.load(std::memory_order_relaxed) - elapsed / kSlowingDivisor;
  const bool is_only_late = offset < slowed && slowed - offset <= kLongestDelay;
  smoothed_offset_.store(is_only_late ? slowed : offset, std::memory_order_relaxed);
}

base::Instant DatabaseClock::latest(net::Clock::time_point at) const {
  return instant_at(at, latest_offset_.load(std::memory_order_relaxed));
}

base::Instant DatabaseClock::smoothed(net::Clock::time_point at) const {
  return instant_at(at, smoothed_offset_.load(std::memory_order_relaxed));
}

}  // namespace lockstep::replica
