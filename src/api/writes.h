#pragma once

#include <optional>
#include <string>
#include <vector>

#include "json/value.h"

// What a client asked to write. The parsers throw Error.
namespace lockstep::api {

enum class WriteAction { create, update, upsert, remove };

std::string_view name_of(WriteAction action);

// One write of one record.
struct WriteRequest {
  WriteAction action = WriteAction::create;
  std::string object;
  std::optional<std::string> id;  // A create has its id, if any, in `data`.
  json::Value data;
  std::optional<std::string> version;  // The `updated_at` that the record must still have.
  bool has_links = false;              // A value {"$ref": N} stands for the id from write N of the same list.
};

using WriteRequests = std::vector<WriteRequest>;

// Writes on one object that are reported row by row.
struct Bulk {
  WriteAction action = WriteAction::create;
  WriteRequests writes;
  bool is_atomic = false;
  bool continues_on_error = false;
  bool returns_records = true;
};

inline constexpr std::size_t kMaxWrites = 200;

WriteRequests parse_create_many(std::string_view object, const json::Value& body);
Bulk parse_update_many(std::string_view object, const json::Value& body);
Bulk parse_delete_many(std::string_view object, const json::Value& body);
Bulk parse_object_batch(std::string_view object, const json::Value& body);
WriteRequests parse_batch(const json::Value& body);

// The data of a write that has links, with ids in their place.
json::Value with_links(const json::Value& data, const std::vector<std::string>& ids);

}  // namespace lockstep::api
