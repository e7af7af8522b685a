#include "transfer/table.h"

#include <exception>
#include <set>

#include <fmt/core.h>

#include "base/error.h"
#include "tabular/csv_reader.h"
#include "tabular/encoding.h"
#include "tabular/xlsx_reader.h"

namespace lockstep::transfer {
namespace {

using tabular::refuse;

constexpr int kHeaderSearchRows = 50;

}  // namespace

// A title or a note is narrower than the header under it, and a row of data is not wider than the one above it.
bool ImportTable::Header::gives_way_to(const Header& later) const {
  if (row.number == 0) return true;
  if (later.known <= known) return false;
  const bool is_whole = known > 1 && known == row.cells.size();
  return known == 0 || row.number == later.row.number || (!is_whole && row.cells.size() < later.row.cells.size());
}

ImportTable::ImportTable(base::Spool& file, const ReadOptions& options, Columns& columns)
    : options_(options), columns_(columns), format_(options.format), content_(file.view()) {
  tabular::refuse_binary(content_);
  if (tabular::is_zip(content_)) {
    if (format_.empty()) format_ = "xlsx";
    if (format_ != "xlsx") refuse(fmt::format("`format` is {}, but the file is a workbook or an archive.", format_));
  }
  if (format_ == "xlsx") return;
  content_ = tabular::decode(content_, options.encoding, decoded_);
  if (base::trim(content_).empty()) refuse("The file is empty.");
  if (format_.empty()) format_ = tabular::looks_like_json(content_) ? "json" : "csv";
}

void ImportTable::open() {
  if (format_ == "json") {
    auto reader = std::make_unique<tabular::JsonReader>(content_, options_.json_depth,
                                                        [&](std::string_view key) { return columns_.knows(key); });
    json_ = reader.get();
    reader_ = std::move(reader);
    return;
  }
  Header header;
  if (format_ == "csv") {
    header = open_csv();
  } else {
    auto reader = std::make_unique<tabular::XlsxReader>(content_, options_.sheet);
    has_other_sheets_ = options_.sheet.is_null() && reader->visible_sheets() > 1;
    reader_ = std::move(reader);
    look_for_header(*reader_, header);
    reader_->rewind();
  }
  if (header.row.number == 0) {
    if (options_.header_row) refuse(fmt::format("`headerRow` is {}, where no row starts.", *options_.header_row));
    refuse(format_ == "csv" ? "The file is empty." : "The sheet is empty. Choose another with `sheet`.");
  }
  // The row may be data, and hold secrets, so the message does not show it.
  if (const std::string expected = columns_.expected(); header.known == 0 && !expected.empty()) {
    const std::string_view hint = format_ == "csv"
                                      ? "It was read as CSV; see `format`, `delimiter`, `headerRow` and `mapping`."
                                      : "Only one sheet is read; see `sheet`, `headerRow` and `mapping`.";
    refuse(fmt::format("No column of the file is known. It needs a header with {}. {}", expected, hint));
  }
  if (!options_.header_row) check_rows_above(header);
  for (const tabular::Cell& cell : header.row.cells) {
    if (tabular::is_blank(cell.value)) continue;
    while (columns_.size() < cell.column) columns_.add("");
    columns_.add(cell.text());
  }
  header_ = std::move(header);
}

// What comes before the header is taken for titles, unless it is a table of its own: a row of known columns, with a row
// that fits them right under it.
void ImportTable::check_rows_above(const Header& header) {
  const auto is_known = [&](const tabular::Cell& cell) { return columns_.knows(cell.text()); };
  tabular::Row above;
  for (tabular::Row row; reader_->next(row) && row.number < header.row.number; above = row) {
    ++rows_above_;
    if (above.cells.empty() || row.cells.empty() || row.follows_gap) continue;
    if (!std::ranges::all_of(above.cells, is_known) || row.cells.back().column > above.cells.back().column) continue;
    refuse(fmt::format("Both {} and {} could be the header. Choose one with `headerRow`, or split the file.",
                       place_of(above), place_of(header.row)));
  }
  reader_->rewind();
}

// The delimiter is the one under which the best header appears.
ImportTable::Header ImportTable::open_csv() {
  const auto stated = options_.delimiter ? options_.delimiter : tabular::declared_delimiter(content_);
  Header best;
  std::exception_ptr first_failure;
  for (const char delimiter : stated ? std::string_view(&*stated, 1) : tabular::kDelimiters) {
    tabular::CsvReader reader(content_, delimiter);
    Header header;
    try {
      look_for_header(reader, header);
    } catch (const Error&) {
      // Quotes make no sense under a wrong delimiter. Under the right one, reading the rows meets the fault again.
      if (!first_failure) first_failure = std::current_exception();
    }
    const bool is_above = header.known > 0 && header.row.number < best.row.number;
    if (header.row.number == 0 || (is_above ? header.gives_way_to(best) : !best.gives_way_to(header))) continue;
    best = std::move(header);
    delimiter_ = delimiter;
  }
  if (best.known == 0 && first_failure) std::rethrow_exception(first_failure);
  reader_ = std::make_unique<tabular::CsvReader>(content_, delimiter_);
  return best;
}

void ImportTable::look_for_header(tabular::RowReader& reader, Header& best) const {
  const std::optional<std::int64_t> wanted = options_.header_row;
  Header header;
  for (int count = 0; (wanted || count < kHeaderSearchRows) && reader.next(header.row); ++count) {
    if (wanted && header.row.number < *wanted) continue;
    if (wanted && header.row.number > *wanted) return;
    std::set<std::string_view> known;
    for (const tabular::Cell& cell : header.row.cells) {
      if (columns_.knows(cell.text())) known.insert(cell.text());
    }
    header.known = known.size();
    if (best.gives_way_to(header)) best = header;
  }
}

// As where two files were joined. One word alone may well be a value.
bool ImportTable::repeats_header(const tabular::Row& row) const {
  const auto text_of = [](const tabular::Cell& cell) { return tabular::without_utf8_mark(cell.text()); };
  return header_.known > 1 && std::ranges::equal(row.cells, header_.row.cells, {}, text_of, text_of);
}

bool ImportTable::next(tabular::Row& row) {
  do {
    if (!reader_->next(row)) return false;
  } while (row.number <= header_.row.number || repeats_header(row));
  while (json_ != nullptr && columns_.size() < json_->keys().size()) columns_.add(json_->keys()[columns_.size()]);
  return true;
}

}  // namespace lockstep::transfer
