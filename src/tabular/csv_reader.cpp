#include "tabular/csv_reader.h"

#include <fmt/core.h>

#include "base/text.h"

namespace lockstep::tabular {
namespace {

constexpr std::string_view kFence = "```";

std::string_view first_line(std::string_view text) { return text.substr(0, text.find_first_of("\r\n")); }

std::string undouble_quotes(std::string_view quoted) {
  std::string text;
  text.reserve(quoted.size());
  for (std::size_t at = 0; at < quoted.size(); at += quoted[at] == '"' ? 2U : 1U) text += quoted[at];
  return text;
}

}  // namespace

std::optional<char> declared_delimiter(std::string_view text) {
  const std::string_view line = base::unquote(first_line(text.substr(0, 8)));
  const bool declares = line.size() == 5 && base::equals_ignoring_case(line.substr(0, 4), "sep=");
  return declares ? std::optional(line.back()) : std::nullopt;
}

bool looks_like_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of('\'');
  return first != std::string_view::npos && base::contains(std::string_view("=+-@\t\r"), text[first]);
}

CsvReader::CsvReader(std::string_view text, char delimiter) : text_(text), delimiter_(delimiter) {
  // Text copied with its Markdown fence would otherwise end in one more row.
  const std::string_view trimmed = base::trim(text);
  if (text.starts_with(kFence) && trimmed.ends_with("\n```")) text_ = text.substr(0, trimmed.size() - kFence.size());
  if (text_.ends_with('\x1A')) text_.remove_suffix(1);  // DOS's mark for the end of a file.
  rewind();
}

void CsvReader::rewind() {
  at_ = 0;
  line_ = 1;
  if (!declared_delimiter(text_)) return;
  at_ = first_line(text_).size();
  skip_line_end();
}

std::string CsvReader::place_of(const Row& row) const { return fmt::format("line {}", row.number); }

bool CsvReader::next(Row& row) {
  for (row.follows_gap = false; at_ < text_.size(); row.follows_gap = true) {
    const bool is_marked = read_line(row);
    if (is_marked || !row.is_blank()) return true;
  }
  return false;
}

// Tells whether the line is marked as a record: its first cell is quoted, and not merely because all cells are.
bool CsvReader::read_line(Row& row) {
  row.number = line_;
  row.cells.clear();
  const std::size_t start = at_;
  bool is_first_quoted = false;
  std::size_t quoted_count = 0;
  std::size_t column = 0;
  for (;; ++column, ++at_) {
    std::optional<std::string> quoted = read_quoted();
    if (quoted) ++quoted_count;
    if (column == 0) is_first_quoted = quoted.has_value();
    const std::string_view plain = quoted ? std::string_view() : read_plain();
    if (at_ - start > kMaxRowBytes) refuse_size(fmt::format("The row at line {}", row.number), kMaxRowBytes);

    std::string text = quoted ? std::move(*quoted) : std::string(plain);
    if (text.starts_with('\'') && looks_like_formula(text)) text.erase(0, 1);
    if (!text.empty()) {
      if (column >= kMaxColumns) refuse_size(fmt::format("Line {}", row.number), kMaxColumns, "columns");
      row.cells.push_back({.column = column, .value = std::move(text), .is_bare = !quoted});
    }
    if (at_ == text_.size() || text_[at_] != delimiter_) break;
  }
  const bool has_line_break = line_ > row.number;
  skip_line_end();
  return is_first_quoted && (column == 0 || quoted_count <= column || has_line_break);
}

// Nothing, and no move, if the cell is not a quoted one.
std::optional<std::string> CsvReader::read_quoted() {
  const auto after_spaces = [&](std::size_t at) {
    while (!ends_cell(at) && text_[at] == ' ') ++at;
    return at;
  };
  const std::size_t open = after_spaces(at_);
  if (open == text_.size() || text_[open] != '"') return std::nullopt;

  std::size_t close = text_.find('"', open + 1);
  while (close != std::string_view::npos && text_.substr(close + 1).starts_with('"')) {
    close = text_.find('"', close + 2);
  }
  if (close == std::string_view::npos) refuse(fmt::format("The quote that opens on line {} is never closed.", line_));

  const std::string_view inside = text_.substr(open + 1, close - open - 1);
  if (inside.size() > kMaxRowBytes) refuse_size(fmt::format("The quoted cell at line {}", line_), kMaxRowBytes);
  const std::int64_t last_line = line_ + line_after(inside) - 1;
  const std::size_t end = after_spaces(close + 1);
  if (!ends_cell(end)) {
    // As in `"Big" Joe`. Across a delimiter or a line it is a stray quote, which has swallowed other cells.
    if (last_line == line_ && inside.find(delimiter_) == std::string_view::npos) return std::nullopt;
    refuse(fmt::format("The quote that opens on line {} is not closed where a cell ends. Double any quote in a cell.",
                       line_));
  }
  at_ = end;
  line_ = last_line;
  return undouble_quotes(inside);
}

std::string_view CsvReader::read_plain() {
  std::size_t end = at_;
  while (!ends_cell(end)) ++end;
  const std::string_view text = text_.substr(at_, end - at_);
  at_ = end;
  return text;
}

bool CsvReader::ends_cell(std::size_t at) const {
  return at == text_.size() || text_[at] == delimiter_ || text_[at] == '\n' || text_[at] == '\r';
}

void CsvReader::skip_line_end() {
  if (at_ < text_.size() && text_[at_] == '\r') ++at_;
  if (at_ < text_.size() && text_[at_] == '\n') ++at_;
  ++line_;
}

}  // namespace lockstep::tabular
