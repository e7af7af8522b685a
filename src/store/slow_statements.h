#pragma once

#include <algorithm>
#include <cstddef>
#include <mutex>
#include <string_view>
#include <unordered_map>

namespace lockstep::store {

// Remembers, by their text, the statements that lately took too long to share a batch. Any thread may use it.
class SlowStatements {
 public:
  // Has it go alone for so many more runs.
  void note(std::string_view text, int runs) {
    const std::lock_guard lock(mutex_);
    if (runs_left_.size() == kCapacity) runs_left_.clear();
    int& left = runs_left_[hash_(text)];
    left = std::min(left + runs, kMostRuns);
  }

  // Whether this run of it should go alone.
  bool take_turn(std::string_view text) {
    const std::lock_guard lock(mutex_);
    const auto found = runs_left_.empty() ? runs_left_.end() : runs_left_.find(hash_(text));
    if (found == runs_left_.end()) return false;
    if (--found->second == 0) runs_left_.erase(found);
    return true;
  }

 private:
  static constexpr std::size_t kCapacity = 4096;
  static constexpr int kMostRuns = 200;

  std::hash<std::string_view> hash_;
  std::mutex mutex_;
  std::unordered_map<std::size_t, int> runs_left_;
};

}  // namespace lockstep::store
