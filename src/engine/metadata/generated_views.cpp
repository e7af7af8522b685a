#include "engine/metadata/generated_views.h"

#include <algorithm>

#include "engine/metadata/item_reads.h"

namespace lockstep::engine {
namespace {

constexpr std::size_t kListColumns = 6;

json::Value label_of(const json::Value& definition, std::string_view name) {
  return definition["label"].is_null() ? name : definition["label"];
}

json::Object list_of(const json::Value& object, const json::Value& sortability) {
  const json::Object& fields = object["fields"].object();
  std::vector<std::string> names{object["nameField"].string()};
  for (const auto& [name, field] : fields) {
    const bool is_long = base::has_word("textarea markdown html richtext code json signature", field["type"].string());
    if (!field["system"].is_true() && !is_long && !base::contains(names, name)) names.push_back(name);
  }
  std::erase_if(names,
                [&](const std::string& name) { return fields[name].is_null() || fields[name]["hidden"].is_true(); });
  names.resize(std::min(names.size(), kListColumns - 1));
  const bool has_stamp = fields.find("created_at") != nullptr;
  if (has_stamp && !base::contains(names, "created_at")) names.emplace_back("created_at");

  json::Array columns;
  for (const std::string& name : names) {
    columns.emplace_back(json::Object{{"field", name},
                                      {"label", label_of(fields[name], name)},
                                      {"sortable", sortability["fields"][name]["sortable"]}});
  }
  json::Array sort;
  if (has_stamp) sort.emplace_back(json::Object{{"field", "created_at"}, {"order", "desc"}});
  return {{"type", "grid"}, {"label", label_of(object, object["name"].string())}, {"columns", columns}, {"sort", sort}};
}

json::Object form_of(const json::Value& object) {
  json::Array fields;
  for (const auto& [name, field] : object["fields"].object()) {
    if (field["hidden"].is_true() || (field["system"].is_true() && field["readonly"].is_true())) continue;
    const bool is_computed = base::has_word("formula autonumber summary", field["type"].string());
    const bool is_wide = base::has_word("textarea markdown html richtext code json", field["type"].string());
    fields.emplace_back(json::Object{{"field", name},
                                     {"label", label_of(field, name)},
                                     {"required", field["required"].is_true()},
                                     {"readonly", is_computed || field["readonly"].is_true()},
                                     {"type", field["type"]},
                                     {"colSpan", is_wide ? 2 : 1}});
  }
  const json::Object section{{"label", "General Information"}, {"columns", 2}, {"fields", fields}};
  return {{"type", "simple"}, {"sections", json::Array{section}}};
}

}  // namespace

json::Object generate_view(View& view, std::string_view object, std::string_view kind,
                           const std::vector<std::string>& languages) {
  const json::Object served = get_item(view, {"object", object}, {.languages = languages}).reply;
  if (kind == "list") return {{"object", object}, {"list", list_of(served["item"], served["sortability"])}};
  if (kind == "form") return {{"object", object}, {"form", form_of(served["item"])}};
  throw Error(errors::kInvalidRequest, "A generated view is a 'list' or a 'form'.");
}

}  // namespace lockstep::engine
