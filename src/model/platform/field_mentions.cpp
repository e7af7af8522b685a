#include "model/platform/field_mentions.h"

#include <fmt/format.h>

#include "base/text.h"
#include "model/objects/object.h"

namespace lockstep::model {
namespace {

std::string path_under(const std::string& path, std::string_view key) {
  return path.empty() ? std::string(key) : fmt::format("{}.{}", path, key);
}

}  // namespace

FieldMentions::FieldMentions(ObjectLookup find, std::string_view object, const std::string& path, Issues& issues)
    : find_(find), object_(find(object)), issues_(issues) {
  if (object_ == nullptr && !object.empty() && !object.starts_with("sys_"))
    issues.push_back({path, "unknown-object", fmt::format("There is no object '{}'.", object), true});
}

void FieldMentions::fields(const json::Value& mention, const std::string& path) const {
  if (mention.is_string()) field(mention.string(), path);
  if (mention["field"].is_string()) field(mention["field"].string(), path_under(path, "field"));
  for (std::size_t i = 0; i < mention.array().size(); ++i)
    fields(mention.array()[i], path_under(path, std::to_string(i)));
}

void FieldMentions::fields_under(const json::Value& holder, std::string_view keys, const std::string& path) const {
  for (const std::string_view key : base::split(keys, ' ')) fields(holder[key], path_under(path, key));
}

void FieldMentions::filter(const json::Value& tests, const std::string& path) const {
  for (std::size_t i = 0; i < tests.array().size(); ++i) filter(tests.array()[i], path_under(path, std::to_string(i)));
  if (tests["field"].is_string() && tests["operator"].is_string()) return fields(tests, path);
  for (const auto& [key, operand] : tests.object()) {
    if (base::has_word("$and $or $not", key)) filter(operand, path_under(path, key));
    if (!key.starts_with('$')) field(key, path);
  }
}

void FieldMentions::view(const json::Value& config, const std::string& path) const {
  fields_under(config, "columns searchableFields filterableFields hiddenFields fieldOrder", path);
  filter(config["filter"], path_under(path, "filter"));
  if (const json::Value& sort = config["sort"]; sort.is_string()) {
    for (const std::string_view term : base::split_list(sort.string()))
      field(term.substr(0, term.find(' ')).substr(term.starts_with('-') ? 1 : 0), path_under(path, "sort"));
  } else {
    fields(sort, path_under(path, "sort"));
  }
  for (const std::string_view key : base::split("kanban calendar gantt timeline gallery grouping rowColor", ' ')) {
    fields_under(config[key],
                 "field fields columns groupByField summarizeField startDateField endDateField titleField colorField "
                 "progressField dependenciesField coverField visibleFields",
                 path_under(path, key));
  }
  for (const char* key : {"sections", "groups"}) {
    const json::Array& sections = config[key].array();
    for (std::size_t i = 0; i < sections.size(); ++i)
      fields_under(sections[i], "fields", path_under(path, fmt::format("{}.{}", key, i)));
  }
}

void FieldMentions::field(std::string_view name, const std::string& path) const {
  if (name.empty() || name == "*" || allowed_.contains(name)) return;
  const ObjectSchema* object = object_;
  for (const std::string_view part : base::split(name, '.')) {
    if (object == nullptr || object->system) return;
    const FieldSchema* found = object->find(part);
    if (found == nullptr)
      return issues_.push_back(
          {path, "unknown-field", fmt::format("'{}' has no field '{}'.", object->name, part), true});
    object = found->is_reference() ? find_(found->reference) : nullptr;
  }
}

}  // namespace lockstep::model
