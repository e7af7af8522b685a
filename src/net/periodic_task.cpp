#include "net/periodic_task.h"

#include <algorithm>
#include <chrono>
#include <random>

#include "base/log.h"

namespace lockstep::net {
namespace {

Clock::duration with_jitter(Clock::duration interval, double jitter) {
  if (jitter <= 0) return interval;
  thread_local std::minstd_rand random(std::random_device{}());
  const double factor = std::uniform_real_distribution(1 - jitter, 1 + jitter)(random);
  return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(interval) * factor);
}

}  // namespace

PeriodicTask::PeriodicTask(std::string name, const Pace& pace, std::function<void()> step, Bell* bell)
    : name_(std::move(name)), step_(std::move(step)), bell_(bell != nullptr ? *bell : own_bell_), pace_(pace) {
  fiber_.spawn([this] { run(); });
}

void PeriodicTask::set_pace(const Pace& pace) {
  const std::lock_guard lock(mutex_);
  pace_ = pace;
}

void PeriodicTask::step_now() {
  const Semaphore::Permit turn = stepping_.acquire();
  step_();
}

void PeriodicTask::stop() {
  stopped_.set();
  bell_.ring();
  fiber_.wait();
}

void PeriodicTask::run() {
  for (std::uint64_t heard = 0;;) {
    const Pace pace = current_pace();
    const Deadline due = pace.interval ? after(with_jitter(*pace.interval, pace.jitter)) : kNever;
    // Even a pause of no length lets the loop's other fibers run, should the bell never rest.
    if (stopped_.wait(after(pace.pause))) return;
    bell_.wait(heard, due);
    heard = bell_.count();
    if (stopped_.is_set()) return;
    try {
      step_now();
    } catch (const std::exception& error) {
      log::error("{} failed: {}", name_, error.what());
    }
  }
}

PeriodicTask::Pace PeriodicTask::current_pace() {
  const std::lock_guard lock(mutex_);
  return pace_;
}

}  // namespace lockstep::net
