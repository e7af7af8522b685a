#pragma once

#include <exception>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "plan/record.h"

namespace lockstep::engine {

// A row has changed between a transaction's read of it and its write to it. The work is to be done again, and to lock
// the rows of this object as it reads them.
struct RowMoved : std::exception {
  explicit RowMoved(std::string name) : object(std::move(name)) {}

  std::string object;
};

// What the scripts and flows of one transaction have read without a lock. With it, one that reads a counter and writes
// it back plus one loses no concurrent update.
class ReadSet {
 public:
  // `record` is as a read gave it. Only its stored fields that are not expanded count.
  void note(const model::ObjectSchema& object, const json::Value& record);

  // For a row that has just been locked to be written. Throws RowMoved if it differs from what was read.
  void check(const model::ObjectSchema& object, const plan::Record& locked);

 private:
  // The hash of each value that was seen. Values are compared, since plain SQL need not move `updated_at`.
  using Seen = std::vector<std::pair<const model::FieldSchema*, std::size_t>>;

  std::map<std::pair<const model::ObjectSchema*, std::string>, Seen> rows_;
};

}  // namespace lockstep::engine
