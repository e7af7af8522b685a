#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tabular/archive.h"
#include "tabular/cell_style.h"

namespace lockstep::tabular {

struct WorkbookLimits {
  std::size_t unzipped_bytes = std::size_t{512} << 20U;  // Of one part, and of the text in the cells of a sheet.
  std::size_t shared_string_bytes = std::size_t{128} << 20U;
};

// What reading one sheet needs from the rest of a workbook.
struct Workbook {
  // `sheet` is a name, or else a position from 1; a number is always a position. Null is the first visible sheet.
  // Throws Error, naming the kind of an archive that is something else.
  Workbook(const Archive& archive, const json::Value& sheet, const WorkbookLimits& limits);

  std::string_view shared_string(std::string_view index) const;
  CellStyle style(std::string_view index) const;

  std::string sheet_path;
  std::size_t visible_sheets = 0;
  bool counts_from_1904 = false;

 private:
  void read_strings(XmlPart& part, std::size_t limit);
  void read_styles(XmlPart& part);

  std::string strings_;
  std::vector<std::size_t> string_starts_{0};  // One more than there are strings.
  std::vector<CellStyle> styles_;
};

}  // namespace lockstep::tabular
