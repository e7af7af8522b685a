#pragma once

#include <memory>

#include "tabular/json_reader.h"
#include "transfer/columns.h"

namespace lockstep::transfer {

// The rows of an import's file that are under its header, whatever its format.
class ImportTable {
 public:
  // Finds the format and decodes the text. All three must outlive this. Throws Error, as the other calls do.
  ImportTable(base::Spool& file, const ReadOptions& options, Columns& columns);

  const std::string& format() const { return format_; }

  // Finds the delimiter and the header, and adds the columns. Call it once, before reading.
  void open();

  // Whether the protocol's rule holds, that a point is a decimal separator and a comma groups thousands.
  bool presumes_point() const { return format_ == "json" || delimiter_ == ','; }

  // How many rows that are not blank come before the header, and where that is.
  std::int64_t rows_above_header() const { return rows_above_; }
  std::string place_of_header() const { return place_of(header_.row); }

  // Whether it is one of several sheets, and was not chosen.
  bool has_other_sheets() const { return has_other_sheets_; }

  bool next(tabular::Row& row);
  void rewind() { reader_->rewind(); }
  std::string place_of(const tabular::Row& row) const { return reader_->place_of(row); }

 private:
  // A row that could be the header.
  struct Header {
    tabular::Row row;
    std::size_t known = 0;  // How many of its cells name a column.

    bool gives_way_to(const Header& later) const;
  };

  void look_for_header(tabular::RowReader& reader, Header& best) const;
  Header open_csv();
  void check_rows_above(const Header& header);
  bool repeats_header(const tabular::Row& row) const;

  const ReadOptions& options_;
  Columns& columns_;
  std::string format_;
  base::Spool decoded_;
  std::string_view content_;
  char delimiter_ = 0;
  std::unique_ptr<tabular::RowReader> reader_;
  const tabular::JsonReader* json_ = nullptr;  // The reader, if it is one.
  Header header_;
  std::int64_t rows_above_ = 0;
  bool has_other_sheets_ = false;
};

}  // namespace lockstep::transfer
