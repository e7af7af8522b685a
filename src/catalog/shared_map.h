#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "base/text.h"

namespace lockstep::catalog {

// A map from names to immutable values whose copies share what they have in common. A copy costs one pointer, and a
// change copies one path of a two-level table, so a new version costs about the same at 20 entries as at 20,000.
template <typename T>
class SharedMap {
 public:
  const T* find(std::string_view key) const {
    const auto [high, low] = place_of(key);
    if (!root_ || !(*root_)[high] || !(*(*root_)[high])[low]) return nullptr;
    const Leaf& leaf = *(*(*root_)[high])[low];
    const auto entry = leaf.find(key);
    return entry == leaf.end() ? nullptr : entry->second.get();
  }

  // A null value removes the key.
  void set(std::string_view key, std::shared_ptr<const T> value) {
    const auto [high, low] = place_of(key);
    Leaf& leaf = detach(detach(detach(root_)[high])[low]);
    if (value) {
      leaf.insert_or_assign(std::string(key), std::move(value));
    } else {
      leaf.erase(std::string(key));
    }
  }

  // In no set order.
  template <typename Visit>
  void for_each(Visit visit) const {
    if (!root_) return;
    for (const auto& branch : *root_) {
      if (!branch) continue;
      for (const auto& leaf : *branch) {
        if (!leaf) continue;
        for (const auto& entry : *leaf) visit(*entry.second);
      }
    }
  }

 private:
  static constexpr std::size_t kFanOut = 32;
  using Leaf = base::StringMap<std::shared_ptr<const T>>;
  using Branch = std::array<std::shared_ptr<const Leaf>, kFanOut>;
  using Root = std::array<std::shared_ptr<const Branch>, kFanOut>;

  static std::pair<std::size_t, std::size_t> place_of(std::string_view key) {
    const std::size_t hash = base::StringHash{}(key);
    return {hash % kFanOut, hash / kFanOut % kFanOut};
  }

  // Points `node` at a copy that nobody else has seen, and returns the copy.
  template <typename Node>
  static Node& detach(std::shared_ptr<const Node>& node) {
    const auto copy = node ? std::make_shared<Node>(*node) : std::make_shared<Node>();
    node = copy;
    return *copy;
  }

  std::shared_ptr<const Root> root_;
};

}  // namespace lockstep::catalog
