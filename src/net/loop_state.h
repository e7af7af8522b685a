#pragma once

#include <atomic>
#include <memory>
#include <thread>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>

#include "net/fiber.h"
#include "net/loop.h"

// What the files of this folder share. Asio stays out of the other headers, which keeps builds quick.
namespace lockstep::net {

struct Loop::State {
  boost::asio::io_context io{1};
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> work{io.get_executor()};
  std::thread thread;
};

// One suspension of the calling fiber, ended by whichever comes first of several events and a deadline.
class Wakeup : public std::enable_shared_from_this<Wakeup> {
 public:
  // Suspends. False if the deadline ended the wait.
  bool wait(Deadline deadline);

  // Any thread may call it, also before wait(). False if something else had ended the wait.
  bool fire();

  // The same for a completion handler on the fiber's own loop, which can switch to it at once.
  void fire_here();

 private:
  Fiber& fiber_ = Fiber::current();
  boost::asio::io_context& io_ = Loop::current().state().io;
  std::atomic<bool> ended_ = false;
  bool timed_out_ = false;
};

}  // namespace lockstep::net
