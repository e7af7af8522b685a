#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <map>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <xlsxwriter.h>

#include "base/crypto.h"
#include "base/decimal.h"
#include "base/error.h"
#include "base/log.h"
#include "base/scope_exit.h"
#include "base/text.h"
#include "base/time.h"
#include "json/write.h"
#include "tabular/cell_style.h"
#include "tabular/writer.h"
#include "tabular/xml_text.h"

namespace lockstep::tabular {
namespace {

constexpr std::size_t kMaxCellUnits = 32'767;
constexpr lxw_row_t kMaxRows = 1'048'576;
constexpr double kMomentWidth = 20;

void require(bool succeeded) {
  if (succeeded) return;
  log::error("a workbook could not be written; check the space and rights of $TMPDIR");
  throw Unavailable("The server has no room for this much data now.");
}

// Excel counts UTF-16 units.
std::size_t count_units(std::string_view text) {
  const auto pairs = std::ranges::count_if(text, [](char c) { return static_cast<unsigned char>(c) >= 0xF0; });
  return base::count_characters(text) + static_cast<std::size_t>(pairs);
}

// Nothing if Excel's 15 digits would change the number.
std::optional<double> as_excel_number(const json::Value& value) {
  const auto exact = base::Decimal::parse(value.number_text());
  const auto number = exact ? exact->to_double() : std::nullopt;
  if (!number || (*number != 0 && (std::abs(*number) > 1e300 || std::abs(*number) < 1e-300))) return std::nullopt;
  return base::Decimal::parse(fmt::format("{:.14e}", *number)) == exact ? number : std::nullopt;
}

// The days since Excel's epoch. Nothing for a time with a zone, which a cell cannot have, or for a day before March
// 1900, on which spreadsheets disagree.
std::optional<double> as_excel_moment(std::string_view text, ColumnKind kind) {
  namespace chrono = std::chrono;
  using Days = chrono::duration<double, chrono::days::period>;
  if (kind == ColumnKind::other || text.ends_with('Z')) return std::nullopt;
  if (kind == ColumnKind::time) {
    const auto time = base::parse_time(text);
    return time ? std::optional(Days(*time).count()) : std::nullopt;
  }
  const auto clock = base::parse_instant(text);
  if (!clock || *clock < base::Date(chrono::year(1900) / 3 / 1)) return std::nullopt;
  return Days(*clock - base::Date(chrono::year(1899) / 12 / 30)).count();
}

// Frees a workbook without the work of zipping it.
void abandon(lxw_workbook* workbook) {
  // The library closes a sheet's file of rows only when it copies that into the archive.
  lxw_worksheet* sheet = STAILQ_FIRST(workbook->worksheets);
  if (sheet != nullptr) std::fclose(std::exchange(sheet->optimize_tmpfile, nullptr));
  lxw_workbook_free(workbook);
}

class XlsxWriter final : public RowWriter {
 public:
  XlsxWriter(base::Spool& out, const std::string& sheet, std::vector<std::string> names, std::vector<ColumnKind> kinds)
      : out_(out), names_(std::move(names)), kinds_(std::move(kinds)) {
    std::error_code failure;
    std::string folder = std::filesystem::temp_directory_path(failure);
    require(!failure);
    path_ = folder + "/lockstep-" + base::random_text(16);
    lxw_workbook_options options{.constant_memory = LXW_TRUE, .tmpdir = folder.data()};
    workbook_.reset(workbook_new_opt(path_.c_str(), &options));
    require(workbook_ != nullptr);
    sheet_ = workbook_add_worksheet(workbook_.get(), sheet.c_str());
    mark_ = workbook_add_format(workbook_.get());
    require(sheet_ != nullptr && mark_ != nullptr);
    format_set_num_format(mark_, std::string(kRecordMark).c_str());
    for (const auto& [kind, code] :
         {std::pair(ColumnKind::date, "yyyy-mm-dd"), std::pair(ColumnKind::datetime, "yyyy-mm-dd hh:mm:ss"),
          std::pair(ColumnKind::time, "hh:mm:ss")}) {
      if (!base::contains(kinds_, kind)) continue;
      lxw_format* format = moment_formats_[kind] = workbook_add_format(workbook_.get());
      require(format != nullptr);
      format_set_num_format(format, code);
    }
    // A date that does not fit its column is shown as `###`.
    for (std::size_t i = 0; i < kinds_.size(); ++i) {
      const auto column = static_cast<lxw_col_t>(i);
      if (kinds_[i] != ColumnKind::other) worksheet_set_column(sheet_, column, column, kMomentWidth, nullptr);
    }
  }

  void add(std::span<const json::Value> row) override {
    if (row_ == kMaxRows) refuse(fmt::format("A sheet holds at most {} rows. Export as csv or json.", kMaxRows));
    lxw_format* format = std::ranges::all_of(row, is_blank) ? mark_ : nullptr;
    for (std::size_t column = 0; column < row.size(); ++column) add_cell(row[column], column, format);
    ++row_;
  }

  void finish() override {
    // A sheet without any cell would leave its file of rows open.
    if (row_ == 0) worksheet_write_blank(sheet_, 0, 0, workbook_add_format(workbook_.get()));
    require(std::ferror(sheet_->optimize_tmpfile) == 0);

    // The library writes only to a path. Making the file first keeps it from other users.
    const int file = open(path_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
    require(file >= 0);
    close(file);
    const base::ScopeExit remove([&] { unlink(path_.c_str()); });
    require(workbook_close(workbook_.release()) == LXW_NO_ERROR);

    std::ifstream in(path_, std::ios::binary);
    std::string piece(std::size_t{64} << 10U, '\0');
    while (in.read(piece.data(), std::ssize(piece)).gcount() > 0) {
      out_.append({piece.data(), static_cast<std::size_t>(in.gcount())});
    }
    require(in.eof());
  }

 private:
  void add_cell(const json::Value& value, std::size_t index, lxw_format* format) {
    const auto column = static_cast<lxw_col_t>(index);
    if (const auto number = value.is_number() ? as_excel_number(value) : std::nullopt) {
      require(worksheet_write_number(sheet_, row_, column, *number, format) == LXW_NO_ERROR);
      return;
    }
    const ColumnKind kind = index < kinds_.size() ? kinds_[index] : ColumnKind::other;
    if (const auto serial = as_excel_moment(value.string(), kind)) {
      require(worksheet_write_number(sheet_, row_, column, *serial, moment_formats_.at(kind)) == LXW_NO_ERROR);
      return;
    }
    const bool is_text = value.is_string() || value.is_null();
    const std::string text = is_text ? escape_cell_text(value.string()) : json::to_string(value);
    if (text.empty() && format == nullptr) return;
    if (count_units(text) > kMaxCellUnits) {
      refuse(fmt::format("In row {}, '{}' is longer than the {} characters of an Excel cell. Export as csv or json.",
                         row_ + 1, names_[index], kMaxCellUnits));
    }
    require(worksheet_write_string(sheet_, row_, column, text.c_str(), format) == LXW_NO_ERROR);
  }

  base::Spool& out_;
  std::vector<std::string> names_;
  std::vector<ColumnKind> kinds_;
  std::map<ColumnKind, lxw_format*> moment_formats_;
  std::string path_;
  std::unique_ptr<lxw_workbook, void (*)(lxw_workbook*)> workbook_{nullptr, abandon};
  lxw_worksheet* sheet_ = nullptr;
  lxw_format* mark_ = nullptr;
  lxw_row_t row_ = 0;
};

}  // namespace

std::unique_ptr<RowWriter> make_xlsx_writer(base::Spool& out, const std::string& sheet, std::vector<std::string> names,
                                            std::vector<ColumnKind> kinds) {
  return std::make_unique<XlsxWriter>(out, sheet, std::move(names), std::move(kinds));
}

}  // namespace lockstep::tabular
