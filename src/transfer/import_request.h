#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/spool.h"
#include "intl/zone.h"
#include "json/parse.h"
#include "json/value.h"
#include "model/fields/field.h"
#include "transfer/dates.h"

namespace lockstep::transfer {

enum class WriteMode { insert, update, upsert };

std::string_view name_of(WriteMode mode);

// What to do with the rows of an import.
struct RowWriteOptions {
  WriteMode mode = WriteMode::insert;
  std::vector<std::string> match_fields;
  bool is_dry_run = false;
  bool skips_blank_keys = false;
  bool runs_automations = true;
  bool is_historical = false;

  // Whether a record that a row creates takes the row's value for this field.
  bool keeps(const model::FieldSchema& field) const;
};

// How to read the file of an import. What is empty is found from the file.
struct ReadOptions {
  std::string format;  // csv, json or xlsx.
  std::string encoding;
  std::optional<char> delimiter;
  json::Value sheet;
  std::optional<std::int64_t> header_row;
  std::optional<char> decimal_separator;
  std::optional<DateOrder> date_order;
  std::optional<intl::Zone> zone;
  std::optional<bool> trims;  // If empty, text is trimmed only in CSV cells without quotes.
  std::vector<std::string> null_values;
  std::size_t json_depth = json::kDeepest;
};

struct ImportRequest {
  base::Spool file;
  bool is_raw = false;  // The body was the file itself, so only its size bounds it.
  std::string mapping_name;
  RowWriteOptions writing;
  bool states_mode = false;  // If not, a saved mapping may choose one.
  json::Value inline_mapping;
  ReadOptions reading;
};

// Reads either form of an import: the protocol's JSON envelope, or a file with options in the query string.
// May take long. Throws Error.
ImportRequest read_import_request(std::string_view content_type,
                                  const std::vector<std::pair<std::string, std::string>>& query, base::Spool body,
                                  std::size_t json_depth);

}  // namespace lockstep::transfer
