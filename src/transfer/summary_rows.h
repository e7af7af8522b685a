#pragma once

#include <span>

#include "transfer/cell_reader.h"

// Finds the rows that a report adds to its records: totals, and notes under the table. Rows count from 1.
namespace lockstep::transfer {

// Notes are the last rows of a file, after a blank one, that are much narrower than the table.
class NoteFinder {
 public:
  // Takes each row in turn. `width` is the header's.
  void observe(const tabular::Row& row, std::size_t width);

  // Once all rows are seen: how many come before the notes.
  std::int64_t table_rows() const { return first_note_ > 0 ? first_note_ - 1 : count_; }

 private:
  bool is_narrow(const tabular::Row& row, std::size_t width) const;

  std::int64_t count_ = 0;
  std::int64_t first_note_ = 0;  // 0 unless the rows so far end in notes.
  std::int64_t gaps_ = 0;
  std::int64_t narrow_rows_ = 0;
  std::size_t fewest_cells_ = SIZE_MAX;  // Of the rows of the table.
  std::size_t longest_text_ = 0;
};

// A row of totals adds up a column, or counts the records, and has a label that says so. The last row of a table may
// do without the label, if it has numbers alone where all the others have more.
class TotalsFinder {
 public:
  struct Label {
    bool is_total = false;
    std::int64_t records = -1;  // As in `(2 records)`.
  };

  static Label label_of(const tabular::Row& row);

  // `readers` has one for each field of `object`. Both must outlive this.
  TotalsFinder(const model::ObjectSchema& object, std::span<const CellReader> readers)
      : object_(object), readers_(readers), sums_(readers.size()) {}

  // Tells of each row of the table in turn whether it holds totals. `entries` are its cells.
  bool is_totals(const Label& label, std::span<MappingEntry> entries, bool is_last);

 private:
  struct Sum {
    double all = 0;
    double group = 0;  // Since the last row of totals.
  };

  const model::ObjectSchema& object_;
  std::span<const CellReader> readers_;
  std::vector<Sum> sums_;
  std::int64_t records_ = 0;
  std::int64_t group_records_ = 0;
  bool has_text_in_each_ = true;
};

}  // namespace lockstep::transfer
