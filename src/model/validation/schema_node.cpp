#include "model/validation/schema_node.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include <fmt/core.h>

#include "base/text.h"

namespace lockstep::model {
namespace {

using Format = std::pair<std::string_view, std::string_view>;

constexpr auto kFormats = std::to_array<Format>({
    {"uri", R"(^[A-Za-z][A-Za-z0-9+.-]*:\S)"},
    {"email", R"(^[^\s@]+@[^\s@.]+(\.[^\s@.]+)+$)"},
    {"uuid", R"(^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$)"},
    {"date", R"(^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])$)"},
    {"date-time",
     R"(^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])T([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?(Z|[+-]\d\d:\d\d)$)"},
});

bool is_type_name(const json::Value& value) {
  return base::has_word("null boolean object array number integer string", value.string());
}

bool is_size_bound(std::string_view keyword) {
  return base::has_word("minLength maxLength minItems maxItems minProperties maxProperties", keyword);
}

// What the value of a keyword must be, if it is not that. A rule must not check less than its author meant.
std::string_view lacking_in(std::string_view keyword, const json::Value& value) {
  const auto unless = [](bool is_met, std::string_view need) { return is_met ? "" : need; };
  const auto is_list_of = [&](auto test) { return value.is_array() && std::ranges::all_of(value.array(), test); };
  if (is_size_bound(keyword)) return unless(value.integer().value_or(-1) >= 0, "a whole number that is not negative");
  if (base::has_word("minimum maximum", keyword)) return unless(value.is_number(), "a number");
  if (base::has_word("pattern format", keyword)) return unless(value.is_string(), "text");
  if (base::has_word("enum prefixItems allOf anyOf oneOf", keyword)) return unless(value.is_array(), "a list");
  if (keyword == "type") return unless(is_type_name(value) || is_list_of(is_type_name), "a type or a list of types");
  if (keyword == "required") return unless(is_list_of(&json::Value::is_string), "a list of names");
  if (keyword == "uniqueItems") return unless(value.is_bool(), "true or false");
  if (keyword == "properties") return unless(value.is_object(), "an object");
  return unless(keyword != "additionalProperties" || value.is_bool() || value.is_object(), "a schema");
}

class SchemaCompiler {
 public:
  SchemaCompiler(const json::Value& root, JsonSchema::Reading reading)
      : is_standard_(reading == JsonSchema::Reading::standard) {
    definitions_["#"] = &add();
    std::vector<std::pair<SchemaNode*, const json::Value*>> unfilled{{definitions_["#"], &root}};
    for (const char* holder : {"$defs", "definitions"}) {
      for (const auto& [name, schema] : root[holder].object()) {
        unfilled.emplace_back(definitions_[fmt::format("#/{}/{}", holder, name)] = &add(), &schema);
      }
    }
    for (const auto& [node, schema] : unfilled) fill(*node, *schema);
  }

  std::vector<std::unique_ptr<SchemaNode>> take() { return std::move(nodes_); }

 private:
  SchemaNode& add() { return *nodes_.emplace_back(std::make_unique<SchemaNode>()); }

  const SchemaNode* compile(const json::Value& schema) {
    SchemaNode& node = add();
    fill(node, schema);
    return &node;
  }

  void compile_each(const json::Value& schemas, std::vector<const SchemaNode*>& into) {
    for (const json::Value& schema : schemas.array()) into.push_back(compile(schema));
  }

  void fill(SchemaNode& node, const json::Value& schema) {
    if (!schema.is_object() && !schema.is_bool())
      throw std::invalid_argument("a JSON Schema is an object or a boolean");
    if (schema.is_false()) node.none_of = &add();
    for (const auto& [keyword, value] : schema.object()) {
      if (const std::string_view need = is_standard_ ? lacking_in(keyword, value) : ""; !need.empty())
        throw std::invalid_argument(fmt::format("the JSON Schema keyword '{}' takes {}", keyword, need));
      if (read_assertion(node, keyword, value) || read_subschema(node, keyword, value)) continue;
      if (!base::has_word("$schema $id $defs $comment definitions title description examples deprecated readOnly "
                          "writeOnly externalVocabulary",
                          keyword) &&
          !keyword.starts_with("x-")) {
        throw std::invalid_argument("the JSON Schema keyword '" + keyword + "' is not supported");
      }
    }
    if (node.none_of != nullptr) node.description = schema["description"].string();
  }

  void read_format(SchemaNode& node, const std::string& name) const {
    if (!is_standard_ && name != "uri") return;  // The others come with a pattern.
    const auto* format = std::ranges::find(kFormats, name, &Format::first);
    if (format == kFormats.end()) throw std::invalid_argument("the JSON Schema format '" + name + "' is not supported");
    node.patterns.emplace_back(expr::Pattern(format->second), name == "uri" ? "a URL" : "the format " + name);
  }

  bool read_assertion(SchemaNode& node, const std::string& keyword, const json::Value& value) const {
    if (keyword == "type") {
      node.types = value.is_string() ? std::vector{value.string()} : json::strings_in(value);
    } else if (keyword == "enum" || keyword == "const") {
      node.values = keyword == "enum" ? value.array() : json::Array{value};
    } else if (keyword == "default") {
      node.has_default = !is_standard_;
    } else if (is_size_bound(keyword)) {
      SchemaNode::Size& size = keyword.ends_with("Length")  ? node.length
                               : keyword.ends_with("Items") ? node.item_count
                                                            : node.property_count;
      (keyword.starts_with("min") ? size.min : size.max) = value.integer();
    } else if (keyword == "pattern") {
      node.patterns.emplace_back(expr::Pattern(value.string()), "text that matches " + value.string());
    } else if (keyword == "format") {
      read_format(node, value.string());
    } else if (keyword == "minimum" || keyword == "maximum") {
      (keyword == "minimum" ? node.minimum : node.maximum) = base::Decimal::parse(value.number_text());
    } else if (base::has_word("exclusiveMinimum exclusiveMaximum", keyword) && value.is_number()) {
      (keyword == "exclusiveMinimum" ? node.above : node.below) = base::Decimal::parse(value.number_text());
    } else if (keyword == "uniqueItems") {
      node.has_unique_items = value.is_true();
    } else if (keyword == "required") {
      node.required = json::strings_in(value);
    } else {
      return false;
    }
    return true;
  }

  bool read_subschema(SchemaNode& node, const std::string& keyword, const json::Value& value) {
    if (keyword == "properties") {
      for (const auto& [name, schema] : value.object()) node.properties.emplace_back(name, compile(schema));
    } else if (keyword == "additionalProperties") {
      node.is_closed = value.is_false();
      if (value.is_object()) node.other_properties = compile(value);
    } else if (base::has_word("propertyNames items not", keyword)) {
      (keyword == "items" ? node.items : keyword == "not" ? node.none_of : node.key) = compile(value);
    } else if (base::has_word("if then else", keyword)) {
      (keyword == "if" ? node.condition : keyword == "then" ? node.then : node.otherwise) = compile(value);
    } else if (keyword == "oneOf" && is_standard_) {
      compile_each(value, node.one_of);
    } else if (base::has_word("prefixItems allOf anyOf oneOf", keyword)) {
      compile_each(value, keyword == "prefixItems" ? node.first_items : keyword == "allOf" ? node.all_of : node.any_of);
    } else if (keyword == "$ref" && definitions_.contains(value.string())) {
      node.all_of.push_back(definitions_[value.string()]);
    } else {
      return false;
    }
    return true;
  }

  const bool is_standard_;
  std::vector<std::unique_ptr<SchemaNode>> nodes_;
  base::StringMap<SchemaNode*> definitions_;
};

}  // namespace

const SchemaNode* SchemaNode::property(std::string_view name) const {
  for (const auto& [known, node] : properties) {
    if (known == name) return node;
  }
  return nullptr;
}

std::vector<std::unique_ptr<SchemaNode>> compile_schema(const json::Value& schema, JsonSchema::Reading reading) {
  return SchemaCompiler(schema, reading).take();
}

}  // namespace lockstep::model
