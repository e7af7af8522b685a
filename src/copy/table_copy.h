#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "copy/layout.h"
#include "copy/values.h"

namespace lockstep::copy {

// Of the indexes that Lockstep makes for objects.
inline constexpr std::string_view kIndexPrefix = "lockstep_index_";

// Moves one table. Its calls throw std::runtime_error, naming the table and, where there is one, the row and column.
class TableCopy {
 public:
  using Advance = base::FunctionRef<void(std::size_t rows)>;

  // All must outlive this. `table` is the source's.
  TableCopy(Link& source, Link& target, const std::string& name, const StoredTable& table);

  const std::string& name() const { return name_; }
  std::int64_t rows() const { return written_.rows(); }

  // Makes the table in the target, or adds to `existing` the columns that it lacks.
  void create(const StoredTable* existing);

  std::int64_t count_source();
  void write(Advance advance);
  void create_indexes();

  // Reads the target's rows, and compares them with those that the source gave.
  void verify(Advance advance);

 private:
  using Cells = std::vector<model::Cell>;

  sql::Statement select(sql::Dialect dialect) const;
  std::string target_type(const StoredColumn& column) const;
  void insert(const std::vector<Cells>& rows);
  sql::Statements insert_each(const std::vector<Cells>& rows) const;
  sql::Statement insert_together(const std::vector<Cells>& rows) const;
  std::string name_row(const Cells& row) const;

  Link& source_;
  Link& target_;
  const std::string& name_;
  const StoredTable& table_;
  const Direction direction_;
  std::string columns_;  // Quoted, with commas.
  Digest written_;
};

}  // namespace lockstep::copy
