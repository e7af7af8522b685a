#pragma once

#include "repository/repository.h"

namespace lockstep::repository {

struct Layer {
  std::string label;  // Events from this layer have the source "<label>:<source>".
  std::shared_ptr<Repository> repository;
  bool read_only = false;
};

// A stack of repositories, in which an item hides those with the same ref below it.
//
// Writes go to the first writable layer, and their parent version is checked against that layer alone: the first
// overlay of a lower item has no parent, and removing it uncovers the lower item. With no writable layer they throw
// Error (FORBIDDEN). Each layer counts its own seq, so order holds within a layer and `since` applies to each.
class LayeredRepository final : public Repository {
 public:
  // From the top down. Throws std::invalid_argument if there are none, or one has no repository.
  explicit LayeredRepository(std::vector<Layer> layers);

  std::optional<Item> get(const Ref& ref) override;
  std::optional<Item> get_by_hash(const Ref& ref, std::string_view hash) override;
  Item put(const Ref& ref, const json::Value& body, const WriteOptions& options) override;
  std::int64_t remove(const Ref& ref, const WriteOptions& options) override;
  std::vector<Header> list(const ListFilter& filter) override;
  std::vector<Event> history(const Ref& ref, const HistoryRange& range) override;
  std::unique_ptr<Watch> watch(const WatchFilter& filter, std::optional<std::int64_t> since) override;

 private:
  Repository& writable() const;

  const std::vector<Layer> layers_;
};

}  // namespace lockstep::repository
