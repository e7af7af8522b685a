#include "api/writes.h"

#include <array>

#include <fmt/core.h>

#include "api/api_errors.h"
#include "api/refusal.h"
#include "base/text.h"
#include "json/keys.h"

namespace lockstep::api {
namespace {

constexpr std::array<std::string_view, 4> kActions{"create", "update", "upsert", "delete"};

[[noreturn]] void wrong_shape(std::string_view key, std::string_view wanted) {
  throw validation_failed(key, fmt::format("'{}' must be {}.", key, wanted));
}

const json::Value& object_with(const json::Value& value, std::string_view path, std::string_view keys) {
  if (!value.is_object() || json::unknown_member(value, keys) != nullptr) {
    wrong_shape(path, "an object with no keys but " + base::join(base::split(keys, ' '), ", "));
  }
  return value;
}

const json::Array& items_of(const json::Value& list, std::string_view path) {
  if (!list.is_array()) wrong_shape(path, "a list");
  if (const std::size_t count = list.array().size(); count > kMaxWrites) {
    throw Refusal(errors::kBatchTooLarge,
                  fmt::format("A bulk write takes at most {} items, not {}. An import takes more.", kMaxWrites, count),
                  {{"count", count}, {"max", kMaxWrites}});
  }
  return list.array();
}

// Nothing if it is left out.
std::optional<bool> flag(const json::Value& holder, std::string_view key) {
  if (holder[key].is_null()) return std::nullopt;
  if (!holder[key].is_bool()) wrong_shape(key, "true or false");
  return holder[key].is_true();
}

WriteAction action_named(const json::Value& name, std::string_view path, std::string_view allowed) {
  if (!base::has_word(allowed, name.string())) wrong_shape(path, fmt::format("one of: {}", allowed));
  return static_cast<WriteAction>(std::ranges::find(kActions, name.string()) - kActions.begin());
}

WriteRequest write_of(WriteAction action, std::string_view object, const json::Value& item, const std::string& path) {
  if (!item["id"].is_null() && !item["id"].is_string()) wrong_shape(path + ".id", "text");
  if (!item["data"].is_null() && !item["data"].is_object()) wrong_shape(path + ".data", "an object");
  WriteRequest write{.action = action, .object = std::string(object), .data = item["data"].object()};
  if (item["id"].is_string()) write.id = item["id"].string();
  if (action == WriteAction::upsert && !write.id && write.data["id"].is_string()) write.id = write.data["id"].string();
  if (action == WriteAction::upsert && !write.id) write.action = WriteAction::create;
  if (write.id && (action == WriteAction::create || action == WriteAction::upsert))
    write.data.edit_object().set("id", *write.id);
  return write;
}

// The SDK repeats the path's object in the body.
Bulk bulk_of(WriteAction action, std::string_view object, const json::Value& body) {
  if (!body["object"].is_null() && body["object"].string() != object) wrong_shape("object", "the object in the path");
  const json::Value& options = body["options"];
  if (!options.is_null()) object_with(options, "options", "atomic continueOnError returnRecords");
  return {action,
          {},
          flag(options, "atomic").value_or(false),
          flag(options, "continueOnError").value_or(false),
          flag(options, "returnRecords").value_or(true)};
}

Bulk bulk_of_records(WriteAction action, std::string_view object, const json::Value& body) {
  Bulk bulk = bulk_of(action, object, body);
  for (const json::Value& item : items_of(body["records"], "records")) {
    const std::string path = fmt::format("records.{}", bulk.writes.size());
    bulk.writes.push_back(write_of(action, object, object_with(item, path, "id data"), path));
  }
  return bulk;
}

bool is_link(const json::Value& value) { return value["$ref"].is_number() && value.object().size() == 1; }

// A link is a field's value, or a member of its list.
template <typename Replace>
json::Value replace_links(const json::Value& data, Replace replace) {
  json::Object replaced;
  for (const auto& [field, given] : data.object()) {
    json::Value value = is_link(given) ? replace(given["$ref"]) : given;
    for (std::size_t i = 0; i < given.array().size(); ++i) {
      if (is_link(given.array()[i])) value.edit_array()[i] = replace(given.array()[i]["$ref"]);
    }
    replaced.set(field, std::move(value));
  }
  return replaced;
}

}  // namespace

std::string_view name_of(WriteAction action) { return kActions.at(static_cast<std::size_t>(action)); }

WriteRequests parse_create_many(std::string_view object, const json::Value& body) {
  WriteRequests writes;
  for (const json::Value& record : items_of(body, "body")) {
    writes.push_back({.action = WriteAction::create, .object = std::string(object), .data = record});
  }
  return writes;
}

Bulk parse_update_many(std::string_view object, const json::Value& body) {
  Bulk bulk = bulk_of_records(WriteAction::update, object, object_with(body, "body", "records options object"));
  for (const json::Value& item : body["records"].array()) {
    if (item["id"].is_null() || item["data"].is_null()) wrong_shape("records", "a list of {id, data}");
  }
  return bulk;
}

Bulk parse_delete_many(std::string_view object, const json::Value& body) {
  Bulk bulk = bulk_of(WriteAction::remove, object, object_with(body, "body", "ids options object"));
  for (const json::Value& id : items_of(body["ids"], "ids")) {
    if (!id.is_string()) wrong_shape("ids", "a list of text");
    bulk.writes.push_back({WriteAction::remove, std::string(object), id.string()});
  }
  return bulk;
}

Bulk parse_object_batch(std::string_view object, const json::Value& body) {
  object_with(body, "body", "operation records options object");
  return bulk_of_records(action_named(body["operation"], "operation", "create update upsert delete"), object, body);
}

WriteRequests parse_batch(const json::Value& body) {
  const json::Array& items = items_of(object_with(body, "body", "operations atomic")["operations"], "operations");
  if (!flag(body, "atomic").value_or(true)) {
    throw Error(errors::kBatchNotAtomic, "/batch is always one transaction. /data/:object/batch can go row by row.");
  }
  WriteRequests writes;
  for (const json::Value& item : items) {
    const std::string path = fmt::format("operations.{}", writes.size());
    if (!object_with(item, path, "object action id data")["object"].is_string()) wrong_shape(path + ".object", "text");
    const WriteAction action = item["action"].is_null()
                                   ? WriteAction::create
                                   : action_named(item["action"], path + ".action", "create update delete");
    WriteRequest write = write_of(action, item["object"].string(), item, path);
    if (!write.id && write.data["id"].is_string()) write.id = write.data["id"].string();
    if (action != WriteAction::create && !write.id) wrong_shape(path + ".id", "given for an update or a delete");
    replace_links(write.data, [&](const json::Value& index) {
      if (const std::int64_t earlier = index.integer().value_or(-1); earlier < 0 || earlier >= std::ssize(writes)) {
        throw Error(errors::kBatchUnresolvedRef,
                    fmt::format("Operation {} refers to operation {}, which does not come before it.", writes.size(),
                                index.number_text()));
      }
      write.has_links = true;
      return index;
    });
    writes.push_back(std::move(write));
  }
  return writes;
}

json::Value with_links(const json::Value& data, const std::vector<std::string>& ids) {
  return replace_links(data, [&](const json::Value& index) {
    return json::Value(ids.at(static_cast<std::size_t>(index.integer().value())));
  });
}

}  // namespace lockstep::api
