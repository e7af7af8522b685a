#pragma once

#include <set>

#include "transfer/mapping.h"
#include "transfer/names.h"
#include "transfer/record_source.h"

namespace lockstep::transfer {

// The code of a fault in the shape of a row.
inline constexpr std::string_view kInvalidRow = "INVALID_ROW";

// Where the columns of a file go: to a field, into the rules of a mapping, or nowhere.
class Columns {
 public:
  // The first three must outlive this.
  Columns(const model::ObjectSchema& object, const Mapping& mapping, const ReadOptions& reading,
          const RowWriteOptions& writing);

  // Whether a column with this header would go anywhere, or be dropped on purpose.
  bool knows(std::string_view header) const;

  // Names that a header may have, for messages. Empty if the mapping reads no column.
  std::string expected() const;

  // Appends a column. Throws Error if it fits two fields, or a field that another column fills.
  void add(std::string_view header);
  std::size_t size() const { return columns_.size(); }

  // Whether a column, or a constant of the mapping, is for this field.
  bool fills(const model::FieldSchema& field) const { return !claimants_[index_of(&field)].empty(); }

  // Takes the row's cells and gives those that are to be converted: no blank ones, and none that a write would drop.
  std::optional<RowFault> route(tabular::Row& row, std::vector<MappingEntry>& entries);

  // The read-only fields for which route() has dropped a value.
  const std::set<const model::FieldSchema*>& dropped() const { return dropped_; }

  // What fills a field, such as `the column 'No.'`.
  const std::string& claimant_of(const model::FieldSchema& field) const { return claimants_[index_of(&field)]; }

 private:
  struct Column {
    std::string header;
    const model::FieldSchema* field = nullptr;
    std::optional<std::size_t> source;
  };

  std::optional<std::size_t> find_source(std::string_view header) const;
  void claim(const model::FieldSchema* field, const std::string& claimant);
  bool tidy(tabular::Cell& cell, const model::FieldSchema* field) const;
  void keep(MappingEntry entry, std::vector<MappingEntry>& entries);
  std::optional<RowFault> apply_rules(std::vector<MappingEntry>& entries);
  std::size_t index_of(const model::FieldSchema* field) const;

  const model::ObjectSchema& object_;
  const Mapping& mapping_;
  const ReadOptions& reading_;
  NameIndex fields_;
  NameIndex sources_;
  std::vector<Column> columns_;
  std::vector<bool> is_written_;             // For each field.
  std::vector<std::string> claimants_;       // For each field, what fills it.
  std::vector<bool> has_claimed_;            // For each rule.
  std::vector<const tabular::Cell*> cells_;  // For each source, in the current row.
  std::set<const model::FieldSchema*> dropped_;
};

}  // namespace lockstep::transfer
