#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "base/function_ref.h"

struct JSRuntime;

namespace lockstep::scripts {

// Ends a script at once. It is thrown straight through QuickJS, so no JavaScript can catch it. That leaves the runtime
// in no state to be used, until its heap is restored.
struct Stop {
  std::string reason;
  bool is_timeout = false;
};

// All the memory of one QuickJS runtime, which keeps no state elsewhere. So a runtime is never freed piece by piece:
// its heap is destroyed, or put back as it once was, which costs a small part of what building a runtime does.
class Heap {
 public:
  Heap() = default;
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  ~Heap() { free_blocks(); }

  JSRuntime* new_runtime();

  // An allocation past this throws Stop. The snapshot is not counted.
  void set_limit(std::size_t bytes) { limit_ = bytes; }

  // Calls `build`, which must make the runtime, and remembers the heap as it leaves it. Call it once, first.
  void snapshot(base::FunctionRef<void()> build);

  // Undoes everything since the snapshot. Values from before it stay valid.
  void restore();

 private:
  struct Allocator;

  // Precedes each allocation. Those in the snapshot are not linked.
  struct alignas(std::max_align_t) Block {
    Block* previous;
    Block* next;
    std::size_t size;
  };

  void free_blocks();

  Block blocks_{&blocks_, &blocks_, 0};
  std::size_t limit_ = 0;
  bool grew_large_ = false;

  bool building_ = false;
  std::unique_ptr<std::byte[]> arena_;  // Holds what the snapshot covers.
  std::size_t arena_used_ = 0;
  std::vector<std::byte> image_;
};

}  // namespace lockstep::scripts
