#include "engine/imports/import_queue.h"

#include "engine/imports/circles.h"
#include "intl/case.h"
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
  const auto is_in_circle = [&] {
    return !chunk.empty() && !ready_.empty() && chunk.back().circle != 0 &&
           chunk.back().circle == ready_.front().circle;
  };
  for (std::size_t bytes = 0; (chunk.size() < chunk_rows_ && bytes < kMaxChunkBytes) || is_in_circle();) {
    if (ready_.empty()) read_ahead();
    std::optional<PendingRow> row;
    if (!ready_.empty()) {
      row = std::move(ready_.front());
      ready_.pop_front();
    }
    if (!row && (!chunk.empty() || (waiting_.empty() && circles_.empty()))) break;
    if (!row) {
      end_waiting();
    } else if (const auto ahead = waiting_keys_.find(row->key); ahead != waiting_keys_.end() && row->may_wait) {
      waiting_.emplace(ahead->second, Waiting{std::move(*row)});
    } else {
      bytes += bytes_of(row->record.values);
      chunk.push_back(std::move(*row));
    }
  }
  return chunk;
}

// No row is left that could create what the waiting ones refer to, unless they do so for each other.
void ImportQueue::end_waiting() {
  if (circles_.empty()) gather_circles();
  if (!circles_.empty()) {
    take_back(std::move(circles_.front()));
    circles_.pop_front();
    return;
  }
  for (auto& [name, waiting] : std::exchange(waiting_, {}))
    ready_.emplace_back(std::move(waiting.row)).may_wait = false;
  std::ranges::sort(ready_, {}, number_of);
  waiting_keys_.clear();
}

void ImportQueue::gather_circles() {
  std::vector<decltype(waiting_)::iterator> rows;
  base::StringMap<std::size_t> by_name;
  for (auto row = waiting_.begin(); row != waiting_.end(); ++row) {
    for (const std::string& name : row->second.wait.names) by_name.emplace(name, rows.size());
    rows.push_back(row);
  }
  std::vector<std::vector<std::size_t>> edges(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (const std::string& name : rows[i]->second.wait.awaited) {
      const auto found = by_name.find(by_name.contains(name) ? name : intl::fold(name));
      if (found != by_name.end()) edges[i].push_back(found->second);
    }
  }

  base::StringMap<std::string> moved_keys;  // The later rows of these keys now wait for the circle's own.
  for (const std::vector<std::size_t>& members : find_circles(edges)) {
    std::vector<PendingRow>& circle = circles_.emplace_back();
    ++last_circle_;
    for (const std::size_t member : members) {
      Waiting waiting = std::move(waiting_.extract(rows[member]).mapped());
      waiting.row.may_wait = false;
      waiting.row.circle = last_circle_;
      if (!waiting.row.key.empty()) moved_keys[waiting.row.key] = intl::fold(waiting.wait.names.front());
      circle.push_back(std::move(waiting.row));
    }
    std::ranges::sort(circle, {}, number_of);
  }
  if (moved_keys.empty()) return;
  for (auto& [name, waiting] : std::exchange(waiting_, {})) {
    const auto moved = moved_keys.find(waiting.row.key);
    waiting_.emplace(moved == moved_keys.end() ? name : moved->second, std::move(waiting));
  }
  // The file is read to its end, so no further row of these keys can come.
  for (const auto& [key, name] : moved_keys) waiting_keys_.erase(key);
}

void ImportQueue::advance(std::vector<PendingRow> chunk, const ChunkResult& result) {
  for (const Wait& wait : result.waiting) {
    const std::string name = intl::fold(wait.awaited.front());
    if (!chunk[wait.place].key.empty()) waiting_keys_[chunk[wait.place].key] = name;
    waiting_.emplace(name, Waiting{std::move(chunk[wait.place]), wait});
  }
  chunk.erase(chunk.begin(), chunk.begin() + static_cast<std::ptrdiff_t>(result.taken));
  for (const std::string& name : result.names) {
    const std::string folded = intl::fold(name);
    while (auto woken = waiting_.extract(folded))
      waiting_keys_.erase(chunk.emplace_back(std::move(woken.mapped().row)).key);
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
  if (chunk.size() == 1 || chunk.front().circle != 0) {
    if (chunk.front().record.fault) throw refusal;
    chunk.front().record.fault = fault_of(refusal);
  }
  chunk_rows_ = (chunk.size() + 1) / 2;
  take_back(std::move(chunk));
}

}  // namespace lockstep::engine
