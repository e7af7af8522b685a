#include "net/fiber.h"

#include <stdexcept>
#include <utility>

#include <boost/context/protected_fixedsize_stack.hpp>
#include <cxxabi.h>

#include "base/log_context.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define LOCKSTEP_IF_ASAN(call) call
#else
#define LOCKSTEP_IF_ASAN(call)
#endif

#ifdef __SANITIZE_THREAD__
#include <vector>

#include <sanitizer/tsan_interface.h>
#define LOCKSTEP_IF_TSAN(call) call
#else
#define LOCKSTEP_IF_TSAN(call)
#endif

namespace lockstep::net {
namespace {

namespace context = boost::context;

// Address space only: pages are committed as they are touched, and a guard page lies below them.
constexpr std::size_t kStackBytes = std::size_t{1} << 20U;

thread_local Fiber* running = nullptr;

// Keeps some stacks of ended fibers for the thread's next ones. Mapping a stack and touching its pages costs more than
// a short task does.
class ReusedStacks {
 public:
  static context::stack_context allocate() {
    if (spare().stacks.empty()) return mapper().allocate();
    const context::stack_context stack = spare().stacks.back();
    spare().stacks.pop_back();
    return stack;
  }

  static void deallocate(context::stack_context& stack) {
    constexpr std::size_t kMostSpare = 32;
    spare().stacks.size() < kMostSpare ? spare().stacks.push_back(stack) : mapper().deallocate(stack);
  }

 private:
  struct Spare {
    ~Spare() {
      for (context::stack_context& stack : stacks) mapper().deallocate(stack);
    }

    std::vector<context::stack_context> stacks;
  };

  static context::protected_fixedsize_stack mapper() { return {kStackBytes}; }

  static Spare& spare() {
    thread_local Spare kept;
    return kept;
  }
};

}  // namespace

Fiber::Fiber(std::function<void()> body) : body_(std::move(body)) {
  const context::stack_context stack = ReusedStacks::allocate();
  stack_ = {static_cast<char*>(stack.sp) - stack.size, stack.size};
  LOCKSTEP_IF_ASAN(__asan_unpoison_memory_region(stack_.bottom, stack_.size));
  LOCKSTEP_IF_TSAN(sanitizer_loop_ = __tsan_get_current_fiber());
  LOCKSTEP_IF_TSAN(sanitizer_fiber_ = __tsan_create_fiber(0));

  const auto enter = [this](context::fiber&& loop) {
    LOCKSTEP_IF_ASAN(__sanitizer_finish_switch_fiber(nullptr, &loop_stack_.bottom, &loop_stack_.size));
    loop_ = std::move(loop);
    std::exchange(body_, nullptr)();
    LOCKSTEP_IF_ASAN(__sanitizer_start_switch_fiber(nullptr, loop_stack_.bottom, loop_stack_.size));
    return std::move(loop_);
  };
  own_ = context::fiber(std::allocator_arg, context::preallocated(stack.sp, stack.size, stack), ReusedStacks(), enter);
}

void Fiber::start(std::function<void()> body) { (new Fiber(std::move(body)))->resume(); }

Fiber& Fiber::current() {
  if (running == nullptr) throw std::logic_error("a call that suspends was made outside a fiber");
  return *running;
}

void Fiber::suspend() {
  const log::RequestScope hidden("");  // The thread goes on to other requests.
  [[maybe_unused]] void* frames = nullptr;
  LOCKSTEP_IF_ASAN(__sanitizer_start_switch_fiber(&frames, loop_stack_.bottom, loop_stack_.size));
  loop_ = std::move(loop_).resume();
  LOCKSTEP_IF_ASAN(__sanitizer_finish_switch_fiber(frames, &loop_stack_.bottom, &loop_stack_.size));
}

void Fiber::resume() {
  running = this;
  swap_exception_state();
  [[maybe_unused]] void* frames = nullptr;
  LOCKSTEP_IF_ASAN(__sanitizer_start_switch_fiber(&frames, stack_.bottom, stack_.size));
  LOCKSTEP_IF_TSAN(__tsan_switch_to_fiber(sanitizer_fiber_, 0));
  own_ = std::move(own_).resume();
  LOCKSTEP_IF_TSAN(__tsan_switch_to_fiber(sanitizer_loop_, 0));
  LOCKSTEP_IF_ASAN(__sanitizer_finish_switch_fiber(frames, nullptr, nullptr));
  swap_exception_state();
  running = nullptr;

  if (own_) return;
  LOCKSTEP_IF_TSAN(__tsan_destroy_fiber(sanitizer_fiber_));
  delete this;
}

// Lets a fiber suspend inside a catch block, or while its stack unwinds, without disturbing the others.
void Fiber::swap_exception_state() {
  std::swap(exceptions_, *reinterpret_cast<ExceptionState*>(abi::__cxa_get_globals()));
}

}  // namespace lockstep::net
