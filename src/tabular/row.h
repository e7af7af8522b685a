#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "json/value.h"

namespace lockstep::tabular {

inline constexpr std::size_t kMaxColumns = 16'384;
inline constexpr std::size_t kMaxRowBytes = std::size_t{16} << 20U;

struct Cell {
  std::size_t column = 0;
  json::Value value;      // CSV has only strings. A workbook's dates and times are strings in ISO order.
  std::string shown;      // If not empty, how a workbook shows the value: `50%` for 50, `00120` for 120.
  bool is_error = false;  // The value says what a workbook holds in place of one, such as `#N/A`.
  bool is_bare = false;   // A CSV cell without quotes, so that spaces around it may be mere layout.

  // Empty for an array or an object.
  std::string_view text() const;
};

struct Row {
  std::int64_t number = 0;   // From 1: the line where a CSV row starts, the row of a sheet, the count of a JSON record.
  std::vector<Cell> cells;   // Only those that are not empty.
  bool follows_gap = false;  // Blank rows come just before it.

  // Whether it holds nothing but white space.
  bool is_blank() const;
};

// The rows of a file, one at a time. Its calls throw Error for a file that is malformed or past a limit.
class RowReader {
 public:
  virtual ~RowReader() = default;

  // False after the last. Skips blank rows, except those that a Writer has marked as records.
  virtual bool next(Row& row) = 0;
  virtual void rewind() = 0;

  // For messages, such as `line 7`.
  virtual std::string place_of(const Row& row) const = 0;
};

// Also removes the no-break and ideographic spaces that come with pasted text.
std::string_view trim(std::string_view text);

// The text as it looks: without direction marks and other invisible characters, and with ASCII in place of other
// spaces, dashes and full-width forms.
std::string as_it_looks(std::string_view text);

// Whether a value is null, or text of white space alone.
bool is_blank(const json::Value& value);

// The line, from 1, on which the text that follows `before` starts.
std::int64_t line_after(std::string_view before);

// These two throw Error: INVALID_REQUEST and PAYLOAD_TOO_LARGE.
[[noreturn]] void refuse(const std::string& message);
[[noreturn]] void refuse_size(std::string_view what, std::size_t limit, std::string_view unit = "bytes");

}  // namespace lockstep::tabular
