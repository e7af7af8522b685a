#pragma once

#include <cstddef>
#include <functional>

#include <boost/context/fiber.hpp>

namespace lockstep::net {

// A function on a stack of its own. Only the thread that made it uses it. Other folders need only its address.
class Fiber {
 public:
  // Runs `body`, which must not throw, until it first suspends. The fiber frees itself when `body` returns.
  static void start(std::function<void()> body);

  static Fiber& current();

  // Returns to whoever called resume() or start().
  void suspend();

  // Runs a suspended fiber until it suspends again or ends. Call it from the loop, not from another fiber.
  void resume();

 private:
  // The runtime's per-thread record of exceptions in flight, as the Itanium C++ ABI lays it out.
  struct ExceptionState {
    void* caught = nullptr;
    unsigned int uncaught = 0;
  };

  struct Stack {
    const void* bottom = nullptr;
    std::size_t size = 0;
  };

  explicit Fiber(std::function<void()> body);
  void swap_exception_state();

  std::function<void()> body_;
  boost::context::fiber own_;
  boost::context::fiber loop_;
  ExceptionState exceptions_;

  // For the sanitizers, which must be told of each switch.
  Stack stack_;
  Stack loop_stack_;
  void* sanitizer_fiber_ = nullptr;
  void* sanitizer_loop_ = nullptr;
};

}  // namespace lockstep::net
