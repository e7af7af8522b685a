#pragma once

#include "base/text.h"
#include "tabular/json_scanner.h"
#include "tabular/row.h"

namespace lockstep::tabular {

// Whether the text starts as JSON records do, which a CSV header such as `[id],[name]` does not.
bool looks_like_json(std::string_view text);

// Reads an array of objects, JSON Lines, or an object that wraps one array of objects. Every object is a row, and
// only one is in memory at a time.
class JsonReader final : public RowReader {
 public:
  // `text` must outlive this. `is_column` tells a wrapper from a single record that has an array in one column.
  JsonReader(std::string_view text, std::size_t max_depth, base::FunctionRef<bool(std::string_view)> is_column);

  bool next(Row& row) override;
  void rewind() override;
  std::string place_of(const Row& row) const override;

  // The name of each column, as far as the rows have been read.
  const std::vector<std::string>& keys() const { return keys_; }

 private:
  void unwrap(base::FunctionRef<bool(std::string_view)> is_column);
  bool has_more();
  std::size_t column_of(const std::string& key);

  std::string_view text_;
  std::size_t max_depth_;
  std::size_t start_ = 0;  // Of the records, which end with `text_`.
  JsonScanner scanner_;
  bool is_array_ = false;
  bool is_done_ = false;
  std::int64_t count_ = 0;
  std::vector<std::string> keys_;
  base::StringMap<std::size_t> columns_;
};

}  // namespace lockstep::tabular
