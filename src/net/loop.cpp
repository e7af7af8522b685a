#include "net/loop.h"

#include <future>
#include <optional>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include "base/log.h"
#include "net/loop_state.h"

namespace lockstep::net {
namespace {

namespace asio = boost::asio;
using Fault = boost::system::error_code;

thread_local Loop* current_loop = nullptr;

void logging_faults(const std::function<void()>& body) {
  try {
    body();
  } catch (const std::exception& fault) {
    log::error("unhandled: {}", fault.what());
  }
}

}  // namespace

Loop::Loop() : state_(std::make_unique<State>()) {
  state_->thread = std::thread([this] {
    current_loop = this;
    // Starting a fiber throws if no stack can be mapped, and the loop must outlive that.
    while (!state_->io.stopped()) logging_faults([this] { state_->io.run(); });
  });
}

Loop::~Loop() {
  state_->work.reset();
  state_->thread.join();
}

void Loop::spawn(std::function<void()> body) {
  auto on_fiber = [body = std::move(body), work = state_->work] { logging_faults(body); };
  asio::post(state_->io, [on_fiber = std::move(on_fiber)]() mutable { Fiber::start(std::move(on_fiber)); });
}

void Loop::run(const std::function<void()>& body) {
  const auto task = std::make_shared<std::packaged_task<void()>>(body);
  std::future<void> done = task->get_future();
  spawn([task] { (*task)(); });
  done.get();
}

Loop& Loop::current() {
  if (current_loop == nullptr) throw std::logic_error("this thread runs no loop");
  return *current_loop;
}

bool Wakeup::wait(Deadline deadline) {
  std::optional<asio::steady_timer> timer;
  if (deadline != kNever) {
    timer.emplace(io_, deadline).async_wait([self = shared_from_this()](const Fault& cancelled) {
      if (cancelled || self->ended_.exchange(true)) return;
      self->timed_out_ = true;
      self->fiber_.resume();
    });
  }
  fiber_.suspend();
  return !timed_out_;
}

bool Wakeup::fire() {
  if (ended_.exchange(true)) return false;
  asio::post(io_, [&fiber = fiber_] { fiber.resume(); });
  return true;
}

void Wakeup::fire_here() {
  if (!ended_.exchange(true)) fiber_.resume();
}

void sleep_for(Clock::duration duration) { std::make_shared<Wakeup>()->wait(after(duration)); }

void yield() {
  Fiber& fiber = Fiber::current();
  asio::post(Loop::current().state().io, [&fiber] { fiber.resume(); });
  fiber.suspend();
}

bool wait_for_descriptor(int descriptor, bool or_writable, Deadline deadline) {
  using Stream = asio::posix::stream_descriptor;
  const auto wakeup = std::make_shared<Wakeup>();
  const auto ready = [wakeup](const Fault&) { wakeup->fire_here(); };
  // Registered only for this wait, so the descriptor may move between loops.
  Stream stream(Loop::current().state().io, descriptor);
  stream.async_wait(Stream::wait_read, ready);
  if (or_writable) stream.async_wait(Stream::wait_write, ready);
  const bool in_time = wakeup->wait(deadline);
  stream.release();
  return in_time;
}

}  // namespace lockstep::net
