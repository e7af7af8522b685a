#include "transfer/mapping.h"

#include <fmt/core.h>

#include "base/error.h"
#include "transfer/import_options.h"
#include "transfer/names.h"
#include "transfer/transfer_errors.h"

namespace lockstep::transfer {
namespace {

using tabular::refuse;

constexpr ErrorCode kUnsupportedTransform{400, "UNSUPPORTED_TRANSFORM"};

// `allowed` are the names that this form of mapping has. References are looked up with or without `lookup`.
Transform transform_named(const json::Value& given, std::string_view allowed) {
  constexpr std::pair<std::string_view, Transform> kTransforms[] = {
      {"none", Transform::none}, {"lookup", Transform::none},         {"constant", Transform::constant},
      {"map", Transform::map},   {"join", Transform::join},           {"split", Transform::split},
      {"trim", Transform::trim}, {"uppercase", Transform::uppercase}, {"lowercase", Transform::lowercase},
  };
  if (given.is_null()) return Transform::none;
  for (const auto& [name, transform] : kTransforms) {
    if (name == given.string() && base::has_word(allowed, name)) return transform;
  }
  throw Error(kUnsupportedTransform, fmt::format("The transform {} is not supported. This mapping may use: {}.",
                                                 cite(given.string()), base::join(base::split(allowed, ' '), ", ")));
}

std::vector<std::string> one_or_many(const json::Value& names) {
  return names.is_string() ? std::vector{names.string()} : json::strings_in(names);
}

class Compiler {
 public:
  explicit Compiler(const model::ObjectSchema& object) : object_(object) {}

  void add_renaming(const std::string& column, const json::Value& field) {
    if (!field.is_string() && !field.is_null()) {
      refuse(fmt::format("`mapping` must give the name of a field for {}.", cite(column)));
    }
    mapping_.rules.push_back({{source(column)}, {target(field.string())}});
  }

  void add_inline(const json::Value& entry) {
    for (const auto& [key, value] : entry.object()) {
      if (base::has_word("sourceField targetField targetLabel transform defaultValue required", key)) continue;
      refuse(fmt::format("An entry of `mapping` has the unknown key {}.", cite(key)));
    }
    if (!entry["sourceField"].is_string() || !entry["targetField"].is_string()) {
      refuse("Each entry of `mapping` needs `sourceField` and `targetField`.");
    }
    if (!entry["required"].is_null() && !entry["required"].is_bool()) refuse("`required` must be true or false.");
    add_renaming(entry["sourceField"].string(), entry["targetField"]);
    MappingRule& rule = mapping_.rules.back();
    rule.transform = transform_named(entry["transform"], "none lookup trim uppercase lowercase");
    rule.fallback = entry["defaultValue"];
    rule.is_required = entry["required"].is_true();
  }

  void add_saved(const json::Value& entry) {
    MappingRule rule{.transform = transform_named(entry["transform"], "none lookup constant map join split")};
    const json::Value& params = entry["params"];
    if (rule.transform == Transform::constant) {
      rule.parameter = params["value"];
    } else {
      for (const std::string& column : one_or_many(entry["source"])) rule.sources.push_back(source(column));
      const json::Value separator = params["separator"].is_null() ? " " : params["separator"];
      rule.parameter = rule.transform == Transform::map ? params["valueMap"] : separator;
    }
    for (const std::string& field : one_or_many(entry["target"])) rule.targets.push_back(target(field));

    const bool has_sources = rule.transform == Transform::constant || rule.sources.size() == 1 ||
                             (rule.transform == Transform::join && !rule.sources.empty());
    const bool has_targets = rule.targets.size() == 1 || (rule.transform == Transform::split && !rule.targets.empty());
    const std::size_t number = mapping_.rules.size() + 1;
    if (!has_sources || !has_targets) {
      refuse(
          fmt::format("Entry {} of the mapping needs one source and one target. Only `join` takes several sources, "
                      "and only `split` several targets.",
                      number));
    }
    if (rule.transform == Transform::split && rule.parameter.string().empty()) {
      refuse(fmt::format("Entry {} of the mapping splits at an empty separator.", number));
    }
    mapping_.rules.push_back(std::move(rule));
  }

  Mapping finish(bool drops_unlisted) {
    mapping_.drops_unlisted = drops_unlisted;
    return std::move(mapping_);
  }

 private:
  std::size_t source(std::string_view column) {
    const auto [entry, is_new] = positions_.try_emplace(std::string(tabular::trim(column)), positions_.size());
    if (is_new) mapping_.sources.push_back(entry->first);
    if (positions_.size() > tabular::kMaxColumns) tabular::refuse_size("The mapping", tabular::kMaxColumns, "columns");
    return entry->second;
  }

  const model::FieldSchema* target(std::string_view name) const {
    const model::FieldSchema* field = object_.find(name);
    if (field == nullptr && !name.empty()) {
      refuse(fmt::format("The mapping names {}, which is no field of '{}'.", cite(name), object_.name));
    }
    return field;
  }

  const model::ObjectSchema& object_;
  Mapping mapping_;
  base::StringMap<std::size_t> positions_;
};

}  // namespace

Mapping compile_mapping(const ImportRequest& request, const json::Value& item, const model::ObjectSchema& object) {
  Compiler compiler(object);
  if (item.is_null()) {
    for (const auto& [column, field] : request.inline_mapping.object()) compiler.add_renaming(column, field);
    for (const json::Value& entry : request.inline_mapping.array()) compiler.add_inline(entry);
  } else if (const std::string& target = item["targetObject"].string(); target != object.name) {
    throw Error(errors::kMappingTargetMismatch,
                fmt::format("The mapping '{}' is for '{}', not '{}'.", item["name"].string(), target, object.name));
  }
  for (const json::Value& entry : item["fieldMapping"].array()) compiler.add_saved(entry);
  return compiler.finish(!item.is_null());
}

void check_source_format(const json::Value& item, std::string_view format) {
  const std::string& declared = item["sourceFormat"].string();
  if (declared.empty() || declared == format || (declared == "csv" && format == "xlsx")) return;
  throw Error(errors::kMappingFormatMismatch,
              fmt::format("The mapping '{}' is for {}, and the file is {}.", item["name"].string(), declared, format));
}

RowWriteOptions settle_writing(const ImportRequest& request, const json::Value& item,
                               const model::ObjectSchema& object) {
  RowWriteOptions writing = request.writing;
  if (!request.states_mode) writing.mode = write_mode_named(item["mode"].string()).value_or(writing.mode);
  std::vector<std::string> names = std::exchange(writing.match_fields, {});
  if (names.empty()) names = json::strings_in(item["upsertKey"]);
  if (names.empty() && writing.mode != WriteMode::insert) {
    refuse(fmt::format("`writeMode` {} needs `matchFields`.", name_of(writing.mode)));
  }
  for (const std::string& name : names) {
    const model::FieldSchema* field = object.find(name);
    if (field == nullptr) refuse(fmt::format("The match field {} is no field of '{}'.", cite(name), object.name));
    if (!model::is_comparable(field->storage)) {
      refuse(fmt::format("Rows cannot be matched on '{}', whose values cannot be compared.", name));
    }
    if (!base::contains(writing.match_fields, name)) writing.match_fields.push_back(name);
  }
  return writing;
}

}  // namespace lockstep::transfer
