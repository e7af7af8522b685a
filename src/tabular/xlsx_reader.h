#pragma once

#include <optional>

#include "tabular/row.h"
#include "tabular/workbook.h"

namespace lockstep::tabular {

// Reads one sheet. Only the workbook's shared strings and one row are in memory.
class XlsxReader final : public RowReader {
 public:
  // `bytes` must outlive this. Workbook says what `sheet` may be.
  XlsxReader(std::string_view bytes, const json::Value& sheet, const WorkbookLimits& limits = {});

  bool next(Row& row) override;
  void rewind() override;
  std::string place_of(const Row& row) const override;

  std::size_t visible_sheets() const { return workbook_.visible_sheets; }

 private:
  bool read_row(Row& row);
  void read_cell(CellStyle style, Cell& cell);

  WorkbookLimits limits_;
  Archive archive_;
  Workbook workbook_;
  std::optional<XmlPart> sheet_;
  std::int64_t last_row_ = 0;
  std::size_t text_bytes_ = 0;
};

}  // namespace lockstep::tabular
