#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "api/filter.h"
#include "api/grouping.h"
#include "api/limits.h"
#include "json/value.h"

// What a client asked to read, whichever way it spelled it. The parsers throw Error.
namespace lockstep::api {

struct Expand;

struct Selection {
  std::vector<std::string> fields;  // Empty means all.
  std::vector<Expand> expand;
};

struct Expand {
  std::string field;
  Selection selection;
  Filter where;
};

struct Search {
  std::string text;
  std::vector<std::string> fields;  // Empty means the object's own choice.
};

struct Sort {
  std::string field;
  bool descending = false;
};

struct ListQuery {
  Selection selection;
  Filter where;
  Search search;
  Grouping grouping;
  std::vector<Sort> order;
  std::optional<std::int64_t> limit;
  std::int64_t offset = 0;
  bool count = true;
};

using Parameters = std::vector<std::pair<std::string, std::string>>;

ListQuery parse_list_url(std::string_view object, const Parameters& parameters, const Limits& limits);
ListQuery parse_list_body(std::string_view object, const json::Value& body, const Limits& limits);

// For a get by id, which takes `select` and `expand` only.
Selection parse_selection(const Parameters& parameters, const Limits& limits);

struct ExportQuery {
  ListQuery list;  // With a limit.
  std::string format = "csv";
  bool has_header = true;
  bool wants_all = false;  // It gave no limit, so the list has the server's.
};

ExportQuery parse_export(const Parameters& parameters, const Limits& limits);

}  // namespace lockstep::api
