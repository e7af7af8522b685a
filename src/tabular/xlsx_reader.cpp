#include "tabular/xlsx_reader.h"

#include <fmt/core.h>

#include "base/text.h"
#include "tabular/xml_text.h"

namespace lockstep::tabular {
namespace {

// The column, from 0, of a reference such as `AB12`. A cell without one is in the `following` column.
std::size_t column_of(std::string_view reference, std::size_t following) {
  std::size_t count = 0;
  for (const char c : reference.substr(0, 4)) {
    if (c < 'A' || c > 'Z') break;
    count = count * 26 + static_cast<std::size_t>(c - 'A' + 1);
  }
  return count == 0 ? following : count - 1;
}

}  // namespace

XlsxReader::XlsxReader(std::string_view bytes, const json::Value& sheet, const WorkbookLimits& limits)
    : limits_(limits), archive_(bytes), workbook_(archive_, sheet, limits) {
  rewind();
}

void XlsxReader::rewind() {
  sheet_.emplace(archive_, workbook_.sheet_path, limits_.unzipped_bytes);
  last_row_ = 0;
  text_bytes_ = 0;
}

std::string XlsxReader::place_of(const Row& row) const { return fmt::format("row {} of the sheet", row.number); }

bool XlsxReader::next(Row& row) {
  const std::int64_t before = last_row_;
  while (sheet_->next_element()) {
    if (sheet_->name() != "row") continue;
    const bool is_marked = read_row(row);
    row.follows_gap = row.number > before + 1;
    if (is_marked || !row.is_blank()) return true;
  }
  return false;
}

// Tells whether the row is marked as a record.
bool XlsxReader::read_row(Row& row) {
  const std::int64_t stated = base::parse_integer(sheet_->attribute("r")).value_or(0);
  row.number = last_row_ = stated > 0 && stated <= INT32_MAX ? stated : last_row_ + 1;
  row.cells.clear();
  const std::size_t bytes_before = text_bytes_;
  std::size_t following = 0;
  bool is_marked = false;
  sheet_->each_child([&] {
    if (sheet_->name() != "c") return;
    Cell cell{column_of(sheet_->attribute("r"), following)};
    if (cell.column < following || cell.column >= kMaxColumns) {
      refuse_damaged(fmt::format("the cells of row {} are out of order or out of range", row.number));
    }
    following = cell.column + 1;
    const CellStyle style = workbook_.style(sheet_->attribute("s"));
    is_marked = is_marked || style.kind == CellStyle::Kind::record_mark;
    read_cell(style, cell);

    // One shared string can fill any number of cells.
    text_bytes_ += cell.text().size();
    if (text_bytes_ - bytes_before > kMaxRowBytes) refuse_size(fmt::format("Row {}", row.number), kMaxRowBytes);
    if (text_bytes_ > limits_.unzipped_bytes) refuse_size("The text of the sheet", limits_.unzipped_bytes);
    if (!cell.text().empty()) row.cells.push_back(std::move(cell));
  });
  return is_marked;
}

void XlsxReader::read_cell(CellStyle style, Cell& cell) {
  const std::string type(sheet_->attribute("t"));
  std::string stored;
  bool has_formula = false;
  sheet_->each_child([&] {
    const std::string_view name = sheet_->name();
    has_formula = has_formula || name == "f";
    if (name == "is") {
      cell.value = read_rich_text(*sheet_);
    } else if (name == "v") {
      sheet_->read_text(stored);
    }
  });
  if (!cell.value.is_null()) return;

  const std::string_view text = base::trim(stored);
  if (type == "str" || type == "inlineStr") {
    cell.value = unescape_cell_text(std::move(stored));
  } else if (text.empty()) {
    cell.is_error = has_formula;
    if (has_formula) cell.value = "a formula that was never calculated";
  } else if (type == "s") {
    cell.value = workbook_.shared_string(text);
  } else if (type == "b") {
    cell.value = text == "1" || text == "true";
  } else if (type == "e" || type == "d") {
    cell.value = text;
    cell.is_error = type == "e";
  } else {
    style.read(text, workbook_.counts_from_1904, cell);
  }
}

}  // namespace lockstep::tabular
