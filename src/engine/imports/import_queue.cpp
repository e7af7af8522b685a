#include "engine/imports/import_queue.h"

#include "json/write.h"

namespace lockstep::engine {
namespace {

constexpr std::size_t kMaxChunkBytes = std::size_t{4} << 20U;
constexpr std::size_t kMaxWaiting = 100'000;

std::int64_t number_of(const PendingRow& row) { return row.record.row; }

std::size_t bytes_of(const json::Object& values);

std::size_t bytes_of(const json::Value& value) {
  std::size_t bytes = sizeof value + value.string().size() + bytes_of(value.object());
  for (const json::Value& member : value.array()) bytes += bytes_of(member);
  return bytes;
}

std::size_t bytes_of(const json::Object& values) {
  std::size_t bytes = 0;
  for (const json::Member& member : values) bytes += bytes_of(member.value);
  return bytes;
}

std::string match_key(const transfer::SourceRecord& record, const transfer::RowWriteOptions& options) {
  std::string key;
  if (options.mode == transfer::WriteMode::insert) return key;
  for (const std::string& name : options.match_fields) {
    if (record.values[name].is_null()) return "";
    json::write(key += ' ', record.values[name]);
  }
  return key;
}

}  // namespace

std::vector<PendingRow> ImportQueue::next_chunk() {
  std::vector<PendingRow> chunk;
  for (std::size_t bytes = 0; chunk.size() < chunk_rows_ && bytes < kMaxChunkBytes;) {
    if (ready_.empty()) read_ahead();
    std::optional<PendingRow> row;
    if (!ready_.empty()) {
      row = std::move(ready_.front());
      ready_.pop_front();
    }
    if (!row && (!chunk.empty() || waiting_.empty())) break;
    if (!row) {
      // No row is left that could create what these wait for.
      for (auto& [name, waiting] : std::exchange(waiting_, {}))
        ready_.emplace_back(std::move(waiting)).may_wait = false;
      std::ranges::sort(ready_, {}, number_of);
      waiting_keys_.clear();
    } else if (const auto ahead = waiting_keys_.find(row->key); ahead != waiting_keys_.end() && row->may_wait) {
      waiting_.emplace(ahead->second, std::move(*row));
    } else {
      bytes += bytes_of(row->record.values);
      chunk.push_back(std::move(*row));
    }
  }
  return chunk;
}

void ImportQueue::advance(std::vector<PendingRow> chunk, const ChunkResult& result) {
  for (const auto& [place, name] : result.waiting) {
    if (!chunk[place].key.empty()) waiting_keys_[chunk[place].key] = name;
    waiting_.emplace(name, std::move(chunk[place]));
  }
  chunk.erase(chunk.begin(), chunk.begin() + static_cast<std::ptrdiff_t>(result.taken));
  for (const std::string& name : result.names) {
    while (auto woken = waiting_.extract(name)) waiting_keys_.erase(chunk.emplace_back(std::move(woken.mapped())).key);
  }
  std::ranges::sort(chunk, {}, number_of);
  take_back(std::move(chunk));
  chunk_rows_ = std::clamp<std::size_t>(4 * result.taken, 1, kMaxRows);
}

void ImportQueue::read_ahead() {
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < ready_.size() && ready_.size() < kMaxRows; ++i)
    bytes += bytes_of(ready_[i].record.values);
  while (ready_.size() < kMaxRows && bytes < kMaxChunkBytes) {
    std::optional<transfer::SourceRecord> record = source_.next();
    if (!record) return;
    if (is_settled_(record->row)) continue;
    bytes += bytes_of(record->values);
    std::string key = match_key(*record, source_.writing());
    ready_.push_back({std::move(*record), std::move(key), waiting_.size() < kMaxWaiting});
  }
}

void ImportQueue::take_back(std::vector<PendingRow> rows) {
  ready_.insert(ready_.begin(), std::make_move_iterator(rows.begin()), std::make_move_iterator(rows.end()));
}

void ImportQueue::retreat(std::vector<PendingRow> chunk, const Error& refusal) {
  if (chunk.size() == 1) {
    if (chunk.front().record.fault) throw refusal;
    chunk.front().record.fault = fault_of(refusal);
  }
  chunk_rows_ = (chunk.size() + 1) / 2;
  take_back(std::move(chunk));
}

}  // namespace lockstep::engine
