#pragma once

#include <cstdint>
#include <string_view>

#include "tabular/row.h"

namespace lockstep::tabular {

// A number format that shows everything as the default one does. It marks a row that is a record though it is blank.
inline constexpr std::string_view kRecordMark = "General;\\-General;General;@";

// What a workbook's number format says about the meaning of a number.
struct CellStyle {
  enum class Kind : std::uint8_t { plain, percent, padded, date, time, duration, record_mark };

  Kind kind = Kind::plain;
  std::uint8_t width = 0;  // The digits of a padded number.

  static CellStyle built_in(std::int64_t id);
  static CellStyle of_format(std::string_view code);

  // Sets the cell from the number that the file stores. All but plain integers are rounded to the 15 digits that Excel
  // keeps.
  void read(std::string_view stored, bool counts_from_1904, Cell& cell) const;
};

}  // namespace lockstep::tabular
