#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/spool.h"
#include "json/value.h"

namespace lockstep::tabular {

// Writes rows in bounded memory, so that this module's readers give the same rows back, blank ones included.
class RowWriter {
 public:
  virtual ~RowWriter() = default;

  // One value for each column. Only JSON takes arrays and objects. Throws Error for what the format cannot hold.
  virtual void add(std::span<const json::Value> row) = 0;
  virtual void finish() = 0;
};

// Each writes to `out`, which must outlive it.

// UTF-8 with a byte order mark, commas and CRLF. Text that looks like a formula gets an apostrophe.
std::unique_ptr<RowWriter> make_csv_writer(base::Spool& out);

// An array of objects with these keys.
std::unique_ptr<RowWriter> make_json_writer(base::Spool& out, std::vector<std::string> keys);

// What the text in a column of a workbook stands for: `2024-03-04`, `2024-03-04 10:00:00` or `10:00:00`.
enum class ColumnKind { other, date, datetime, time };

// One sheet, in which the numbers, dates and times that Excel keeps whole are typed. Messages call the columns by
// `names`. `kinds` may be shorter.
std::unique_ptr<RowWriter> make_xlsx_writer(base::Spool& out, const std::string& sheet, std::vector<std::string> names,
                                            std::vector<ColumnKind> kinds = {});

}  // namespace lockstep::tabular
