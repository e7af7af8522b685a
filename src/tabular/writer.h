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

// One sheet, in which only numbers that Excel keeps whole are typed. Messages call the columns by `names`.
std::unique_ptr<RowWriter> make_xlsx_writer(base::Spool& out, const std::string& sheet, std::vector<std::string> names);

}  // namespace lockstep::tabular
