#pragma once

#include "intl/zone.h"
#include "transfer/conventions.h"
#include "transfer/mapping.h"
#include "transfer/names.h"
#include "transfer/record_source.h"

namespace lockstep::transfer {

// The parts of text that lists several values, trimmed and without empty ones. A part in quotes may hold a
// separator.
std::vector<std::string> split_list(std::string_view text);

// Turns the cells of one field into the values that a write takes. It checks no constraint.
class CellReader {
 public:
  struct Context {
    intl::Zone zone;
    bool is_json = false;  // The file's strings are values already, so one for a `json` field is not parsed.
    std::size_t json_depth = 0;
  };

  CellReader(const model::FieldSchema& field, Convention convention, Context context);  // `field` must outlive this.

  // Takes the entry's value. Nothing if it does not fit the field, and then the entry is as it was.
  std::optional<json::Value> read(MappingEntry& entry) const;

  // Why `read` gave nothing.
  RowFault fault_of(const MappingEntry& entry) const;

 private:
  std::optional<json::Value> read_option(std::string_view text) const;
  std::optional<json::Value> read_list(const tabular::Cell& cell) const;
  std::optional<json::Value> read_structure(MappingEntry& entry) const;
  std::optional<json::Value> read_date(std::string_view text, DateOrder order) const;
  std::optional<json::Value> parse(std::string_view text) const;

  const model::FieldSchema& field_;
  Convention convention_;
  Context context_;
  NameIndex options_;
};

}  // namespace lockstep::transfer
