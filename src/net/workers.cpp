#include "net/workers.h"

#include "base/log_context.h"

namespace lockstep::net {

Workers::Workers(std::size_t threads) {
  for (std::size_t i = 0; i < threads; ++i) threads_.emplace_back([this] { work(); });
}

Workers::~Workers() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  queued_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Workers::run(base::FunctionRef<void()> job) {
  const auto for_caller = [job, id = log::request_id()] {
    const log::RequestScope scope(id);
    job();
  };
  Job queued{for_caller};
  {
    const std::lock_guard lock(mutex_);
    jobs_.push_back(&queued);
  }
  queued_.notify_one();
  queued.done.wait();
  if (queued.thrown) std::rethrow_exception(queued.thrown);
}

void Workers::work() {
  for (;;) {
    std::unique_lock lock(mutex_);
    queued_.wait(lock, [this] { return stopping_ || !jobs_.empty(); });
    if (jobs_.empty()) return;
    Job& job = *jobs_.front();
    jobs_.pop_front();
    lock.unlock();
    try {
      job.body();
    } catch (...) {
      job.thrown = std::current_exception();
    }
    job.done.set();
  }
}

bool run_detached(std::function<void()> job, Deadline deadline) {
  const auto done = std::make_shared<Latch>();
  std::thread([job = std::move(job), done] {
    job();
    done->set();
  }).detach();
  return done->wait(deadline);
}

}  // namespace lockstep::net
