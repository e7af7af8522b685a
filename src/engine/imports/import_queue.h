#pragma once

#include <deque>
#include <functional>
#include <map>

#include "engine/imports/import_chunk.h"

namespace lockstep::engine {

// Decides which rows of a file make up each chunk. It does no I/O.
class ImportQueue {
 public:
  // `source` must outlive this. It passes over the rows that an earlier run has settled.
  ImportQueue(transfer::RecordSource& source, std::function<bool(std::int64_t)> is_settled)
      : source_(source), is_settled_(std::move(is_settled)) {}

  // Empty once every row is settled. It reads the file, so it may take long.
  std::vector<PendingRow> next_chunk();

  // Reads on in the file, up to a chunk ahead, so that this can be done while a chunk is being written.
  void read_ahead();

  // Takes back the rows of a committed chunk that are not settled.
  void advance(std::vector<PendingRow> chunk, const ChunkResult& result);

  // Takes back rows as they are, to come next.
  void take_back(std::vector<PendingRow> rows);

  // Takes back a chunk that the database refused. Chunks are halved until the row to blame is alone, and that fails.
  void retreat(std::vector<PendingRow> chunk, const Error& refusal);

 private:
  static constexpr std::size_t kMaxRows = 2500;

  struct Waiting {
    PendingRow row;
    Wait wait;  // Empty if it only waits for an earlier row of its key.
  };

  void end_waiting();
  void gather_circles();

  transfer::RecordSource& source_;
  const std::function<bool(std::int64_t)> is_settled_;
  std::deque<PendingRow> ready_;                     // Rows that were taken back come first.
  std::multimap<std::string, Waiting> waiting_;      // By a name that each waits for, in one case.
  std::map<std::string, std::string> waiting_keys_;  // That name, by the key of such a row. Its successors wait too.
  std::deque<std::vector<PendingRow>> circles_;      // Each waits for nothing but those before it, and what they wake.
  std::size_t last_circle_ = 0;
  std::size_t chunk_rows_ = kMaxRows;
};

}  // namespace lockstep::engine
