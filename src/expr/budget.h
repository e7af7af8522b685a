#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <memory_resource>
#include <span>
#include <string_view>
#include <type_traits>

namespace lockstep::expr {

// A step is about the work of one node: an item of a list, a move of a regex, or a short run of text.
inline constexpr std::size_t kMaxSteps = 1'000'000;
inline constexpr std::size_t kBytesPerStep = 16;
inline constexpr std::size_t kStepsForDecimals = 16;  // For one operation on their digits.
inline constexpr std::size_t kMaxMemoryBytes = std::size_t{16} << 20U;

// Ends an evaluation. It is thrown, unlike other failures, so that `||` and its kin cannot absorb it and go on.
struct Exhausted {
  std::string_view cause;
};

// The work and the memory of one evaluation. What it allocates lasts as long as it does. Throws Exhausted.
class Budget {
 public:
  void spend(std::size_t steps) {
    if (steps > steps_) throw Exhausted{"exceeds the limit on work"};
    steps_ -= steps;
  }
  void scan(std::string_view text) { spend(text.size() / kBytesPerStep); }

  // The steps that are left, for work that counts its own.
  std::size_t& steps() { return steps_; }

  // Counts memory that is allocated elsewhere.
  void hold(std::size_t bytes) {
    if (bytes > bytes_) throw Exhausted{"exceeds the limit on memory"};
    bytes_ -= bytes;
  }

  template <typename T>
  std::span<T> allocate(std::size_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    if (count == 0) return {};
    hold(count * sizeof(T));
    T* items = static_cast<T*>(memory_.allocate(count * sizeof(T), alignof(T)));
    std::uninitialized_default_construct_n(items, count);
    return {items, count};
  }

  // A lasting copy of the two, joined.
  std::string_view keep(std::string_view text, std::string_view more = {}) {
    const std::span<char> copy = allocate<char>(text.size() + more.size());
    std::copy(more.begin(), more.end(), std::copy(text.begin(), text.end(), copy.begin()));
    return copy.empty() ? "" : std::string_view(copy.data(), copy.size());
  }

  std::pmr::memory_resource* memory() { return &memory_; }

 private:
  std::size_t steps_ = kMaxSteps;
  std::size_t bytes_ = kMaxMemoryBytes;
  std::array<std::byte, 1024> first_block_;  // Most formulas need no more.
  std::pmr::monotonic_buffer_resource memory_{first_block_.data(), first_block_.size()};
};

}  // namespace lockstep::expr
