#include "engine/import_queue.h"

namespace lockstep::engine {
namespace {

constexpr std::size_t kMaxChunkBytes = std::size_t{4} << 20U;
constexpr std::size_t kMaxWaiting = 100'000;

std::size_t bytes_of(const json::Value& value) {
  std::size_t bytes = sizeof value + value.string().size();
  for (const json::Value& member : value.array()) bytes += bytes_of(member);
  for (const json::Member& member : value.object()) bytes += bytes_of(member.value);
  return bytes;
}

}  // namespace

std::vector<PendingRow> ImportQueue::next_chunk() {
  std::vector<PendingRow> chunk;
  for (std::size_t bytes = 0; chunk.size() < chunk_rows_ && bytes < kMaxChunkBytes;) {
    if (!ready_.empty()) {
      chunk.push_back(std::move(ready_.front()));
      ready_.pop_front();
    } else if (std::optional<transfer::SourceRecord> record = source_.next()) {
      chunk.push_back({std::move(*record), waiting_.size() < kMaxWaiting});
    } else if (chunk.empty() && !waiting_.empty()) {
      // No row is left that could create what these wait for.
      for (auto& [name, row] : std::exchange(waiting_, {})) ready_.push_back({std::move(row.record), false});
      continue;
    } else {
      break;
    }
    for (const json::Member& member : chunk.back().record.values) bytes += bytes_of(member.value);
  }
  return chunk;
}

void ImportQueue::advance(std::vector<PendingRow> chunk, const ChunkResult& result) {
  std::vector<PendingRow> again;
  for (const std::size_t place : result.postponed) again.push_back(std::move(chunk[place]));
  for (const auto& [place, name] : result.waiting) waiting_.emplace(name, std::move(chunk[place]));
  for (const std::string& name : result.names) {
    while (auto woken = waiting_.extract(name)) again.push_back(std::move(woken.mapped()));
  }
  std::ranges::sort(again, {}, [](const PendingRow& row) { return row.record.row; });
  ready_.insert(ready_.begin(), std::make_move_iterator(again.begin()), std::make_move_iterator(again.end()));
  // Where most rows are postponed, large chunks would judge them again and again.
  chunk_rows_ = std::clamp<std::size_t>(4 * (chunk.size() - result.postponed.size()), 1, kMaxRows);
}

void ImportQueue::retreat(std::vector<PendingRow> chunk, const Error& refusal) {
  if (chunk.size() == 1) {
    if (chunk.front().record.fault) throw refusal;
    chunk.front().record.fault = fault_of(refusal);
  }
  chunk_rows_ = (chunk.size() + 1) / 2;
  ready_.insert(ready_.begin(), std::make_move_iterator(chunk.begin()), std::make_move_iterator(chunk.end()));
}

}  // namespace lockstep::engine
