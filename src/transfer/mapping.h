#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/objects/object.h"
#include "tabular/row.h"
#include "transfer/import_request.h"

namespace lockstep::transfer {

// A cell on its way to a field.
struct MappingEntry {
  const model::FieldSchema* field = nullptr;
  tabular::Cell cell;
  bool is_from_mapping = false;  // So the file's conventions say nothing about it.
};

enum class Transform { none, constant, map, join, split, trim, uppercase, lowercase };

// Makes the cells of some fields from those of some columns.
struct MappingRule {
  std::vector<std::size_t> sources;                // Positions in Mapping::sources.
  std::vector<const model::FieldSchema*> targets;  // Null drops the cell.
  Transform transform = Transform::none;
  json::Value parameter;  // The constant, the map or the separator.
  json::Value fallback;   // For a blank cell.
  bool is_required = false;

  // `cells` has one for each source of the mapping, null where it is blank.
  void apply(std::span<const tabular::Cell* const> cells, std::vector<MappingEntry>& out) const;
};

struct Mapping {
  std::vector<std::string> sources;  // The columns that the rules name, each once.
  std::vector<MappingRule> rules;
  bool drops_unlisted = false;
};

// From a saved item, or if that is null from the request's own mapping. `object` must outlive the result.
// Throws Error.
Mapping compile_mapping(const ImportRequest& request, const json::Value& item, const model::ObjectSchema& object);

// Throws Error if the item is for files of another format.
void check_source_format(const json::Value& item, std::string_view format);

// The request's options with what the item adds. Throws Error if rows could not be matched as they ask.
RowWriteOptions settle_writing(const ImportRequest& request, const json::Value& item,
                               const model::ObjectSchema& object);

}  // namespace lockstep::transfer
