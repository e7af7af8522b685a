#include "repository/layered.h"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "repository/feed.h"

namespace lockstep::repository {
namespace {

using std::chrono::milliseconds;

void label(Event& event, const Layer& layer) { event.source.insert(0, layer.label + ':'); }

// Unlike std::merge, this keeps the order within each side even where its clock ran backwards.
std::vector<Event> merge_by_time(std::vector<Event> upper, std::vector<Event> lower) {
  std::vector<Event> merged;
  auto up = upper.begin();
  auto low = lower.begin();
  while (up != upper.end() || low != lower.end()) {
    const bool lower_first = up == upper.end() || (low != lower.end() && low->ts <= up->ts);
    merged.push_back(std::move(lower_first ? *low++ : *up++));
  }
  return merged;
}

// Asks the layers in turn. It buffers nothing, so a layer's failure reaches the reader with no event lost.
class InterleavedWatch final : public Watch {
 public:
  InterleavedWatch(const std::vector<Layer>& layers, const WatchFilter& filter, std::optional<std::int64_t> since)
      : layers_(layers) {
    for (const Layer& layer : layers) watches_.push_back(layer.repository->watch(filter, since));
  }

  std::optional<Event> next(milliseconds timeout) override {
    const auto deadline = deadline_after(timeout);
    for (std::size_t asked = 0;; ++asked) {
      const bool first_round = asked < watches_.size();
      const auto left = std::chrono::ceil<milliseconds>(deadline - std::chrono::steady_clock::now());
      if (!first_round && left <= milliseconds(0)) return std::nullopt;
      const std::size_t layer = std::exchange(turn_, (turn_ + 1) % watches_.size());
      if (auto event = watches_[layer]->next(first_round ? milliseconds(0) : std::min(left, kTurn))) {
        label(*event, layers_[layer]);
        return event;
      }
    }
  }

 private:
  static constexpr milliseconds kTurn{10};  // A thread can wait on only one watch at a time.

  const std::vector<Layer>& layers_;
  std::vector<std::unique_ptr<Watch>> watches_;
  std::size_t turn_ = 0;
};

}  // namespace

LayeredRepository::LayeredRepository(std::vector<Layer> layers) : layers_(std::move(layers)) {
  if (layers_.empty() || std::ranges::any_of(layers_, [](const Layer& layer) { return !layer.repository; })) {
    throw std::invalid_argument("A layered repository needs at least one layer, and a repository in each.");
  }
}

std::optional<Item> LayeredRepository::get(const Ref& ref) {
  for (const Layer& layer : layers_) {
    if (auto item = layer.repository->get(ref)) return item;
  }
  return std::nullopt;
}

std::optional<Item> LayeredRepository::get_by_hash(const Ref& ref, std::string_view hash) {
  for (const Layer& layer : layers_) {
    if (auto item = layer.repository->get_by_hash(ref, hash)) return item;
  }
  return std::nullopt;
}

Item LayeredRepository::put(const Ref& ref, const json::Value& body, const WriteOptions& options) {
  return writable().put(ref, body, options);
}

std::int64_t LayeredRepository::remove(const Ref& ref, const WriteOptions& options) {
  return writable().remove(ref, options);
}

std::vector<Header> LayeredRepository::list(const ListFilter& filter) {
  // Each layer can be given the limit: the first n of the union are among the first n of their own layers.
  std::map<Ref, Header> topmost;
  for (const Layer& layer : layers_) {
    for (const Header& header : layer.repository->list(filter)) topmost.try_emplace(header.ref, header);
  }
  std::vector<Header> headers;
  for (auto& [ref, header] : topmost) {
    if (headers.size() == filter.limit) break;
    headers.push_back(std::move(header));
  }
  return headers;
}

std::vector<Event> LayeredRepository::history(const Ref& ref, const HistoryRange& range) {
  std::vector<Event> merged;
  for (const Layer& layer : layers_) {
    std::vector<Event> events = layer.repository->history(ref, range);
    for (Event& event : events) label(event, layer);
    merged = merge_by_time(std::move(merged), std::move(events));
  }
  if (range.limit && merged.size() > *range.limit) merged.resize(*range.limit);
  return merged;
}

std::unique_ptr<Watch> LayeredRepository::watch(const WatchFilter& filter, std::optional<std::int64_t> since) {
  return std::make_unique<InterleavedWatch>(layers_, filter, since);
}

Repository& LayeredRepository::writable() const {
  const auto layer = std::ranges::find(layers_, false, &Layer::read_only);
  if (layer == layers_.end()) throw Error(errors::kForbidden, "Every layer of this repository is read-only.");
  return *layer->repository;
}

}  // namespace lockstep::repository
