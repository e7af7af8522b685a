#include "scripts/heap.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

#include <quickjs/quickjs.h>

#ifdef LOCKSTEP_MIMALLOC
#include <mimalloc.h>
#endif

namespace lockstep::scripts {
namespace {

constexpr std::size_t kArenaBytes = std::size_t{2} << 20U;
constexpr std::size_t kLargeBytes = std::size_t{4} << 20U;

[[noreturn]] void run_out() { throw Stop{"it passed its memory limit"}; }

void give_memory_back() {
#ifdef LOCKSTEP_MIMALLOC
  mi_collect(true);
#endif
}

}  // namespace

// QuickJS decides when to collect garbage by `malloc_size`, which it leaves to its allocator to keep.
struct Heap::Allocator {
  static Heap& heap_of(JSMallocState* state) { return *static_cast<Heap*>(state->opaque); }
  static Block* block_of(void* memory) { return static_cast<Block*>(memory) - 1; }
  static std::size_t size_of(const void* memory) { return memory ? (static_cast<const Block*>(memory) - 1)->size : 0; }

  static void admit(JSMallocState* state, std::size_t more) {
    Heap& heap = heap_of(state);
    if (more > heap.limit_ || state->malloc_size > heap.limit_ - more) run_out();
    if (state->malloc_size + more > kLargeBytes) heap.grew_large_ = true;
  }

  static void* allocate_in_arena(Heap& heap, std::size_t size) {
    const std::size_t start = heap.arena_used_;
    heap.arena_used_ += sizeof(Block) + (size + alignof(Block) - 1) / alignof(Block) * alignof(Block);
    if (heap.arena_used_ > kArenaBytes) run_out();
    return new (&heap.arena_[start]) Block{nullptr, nullptr, size} + 1;
  }

  static void* allocate(JSMallocState* state, std::size_t size) {
    Heap& heap = heap_of(state);
    if (heap.building_) return allocate_in_arena(heap, size);
    admit(state, size);
    void* memory = std::malloc(sizeof(Block) + size);
    if (memory == nullptr) run_out();
    auto* block = new (memory) Block{&heap.blocks_, heap.blocks_.next, size};
    block->previous->next = block->next->previous = block;
    state->malloc_size += sizeof(Block) + size;
    return block + 1;
  }

  static void release(JSMallocState* state, void* memory) {
    if (memory == nullptr) return;
    Block* block = block_of(memory);
    if (block->next == nullptr) return;
    block->previous->next = block->next;
    block->next->previous = block->previous;
    state->malloc_size -= sizeof(Block) + block->size;
    std::free(block);
  }

  static void* resize(JSMallocState* state, void* memory, std::size_t size) {
    if (size == 0) {
      release(state, memory);
      return nullptr;
    }
    if (memory == nullptr) return allocate(state, size);
    const std::size_t old_size = size_of(memory);
    if (block_of(memory)->next == nullptr) return std::memcpy(allocate(state, size), memory, std::min(size, old_size));

    if (size > old_size) admit(state, size - old_size);
    auto* block = static_cast<Block*>(std::realloc(block_of(memory), sizeof(Block) + size));
    if (block == nullptr) run_out();
    block->size = size;
    block->previous->next = block->next->previous = block;
    state->malloc_size = state->malloc_size - old_size + size;
    return block + 1;
  }
};

JSRuntime* Heap::new_runtime() {
  const JSMallocFunctions functions{Allocator::allocate, Allocator::release, Allocator::resize, Allocator::size_of};
  return JS_NewRuntime2(&functions, this);
}

void Heap::snapshot(base::FunctionRef<void()> build) {
  arena_ = std::make_unique_for_overwrite<std::byte[]>(kArenaBytes);
  building_ = true;
  build();
  building_ = false;
  image_.assign(arena_.get(), arena_.get() + arena_used_);
}

void Heap::restore() {
  free_blocks();
  std::memcpy(arena_.get(), image_.data(), image_.size());
  if (std::exchange(grew_large_, false)) give_memory_back();
}

void Heap::free_blocks() {
  for (Block* block = blocks_.next; block != &blocks_;) std::free(std::exchange(block, block->next));
  blocks_.previous = blocks_.next = &blocks_;
}

}  // namespace lockstep::scripts
