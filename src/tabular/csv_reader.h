#pragma once

#include <optional>

#include "tabular/row.h"

namespace lockstep::tabular {

inline constexpr std::string_view kDelimiters = ",;\t|";

// The delimiter that a first line such as `sep=;` declares.
std::optional<char> declared_delimiter(std::string_view text);

// Whether a spreadsheet would run the text as a formula once its leading apostrophes are gone. Writing adds one
// apostrophe to such text, and reading takes one off.
bool looks_like_formula(std::string_view text);

// RFC 4180 with any line ends, and with spaces allowed around a quoted cell.
class CsvReader final : public RowReader {
 public:
  CsvReader(std::string_view text, char delimiter);  // `text` is UTF-8 and must outlive this.

  bool next(Row& row) override;
  void rewind() override;
  std::string place_of(const Row& row) const override;

 private:
  bool read_line(Row& row);
  std::optional<std::string> read_quoted();
  std::string_view read_plain();
  bool ends_cell(std::size_t at) const;
  void skip_line_end();

  std::string_view text_;
  char delimiter_;
  std::size_t at_ = 0;
  std::int64_t line_ = 1;
};

}  // namespace lockstep::tabular
