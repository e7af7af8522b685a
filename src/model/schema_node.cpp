#include "model/schema_node.h"

#include <stdexcept>

#include "base/text.h"

namespace lockstep::model {
namespace {

class Compiler {
 public:
  explicit Compiler(const json::Value& root) {
    SchemaNode& top = add();
    for (const json::Member& definition : root["$defs"].object()) definitions_["#/$defs/" + definition.key] = &add();
    definitions_["#"] = &top;
    fill(top, root);
    for (const auto& [name, schema] : root["$defs"].object()) fill(*definitions_["#/$defs/" + name], schema);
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
    if (schema.is_false()) node.none_of = &add();
    for (const auto& [keyword, value] : schema.object()) {
      if (read_assertion(node, keyword, value) || read_subschema(node, keyword, value)) continue;
      if (!base::has_word("$schema $id $defs title description externalVocabulary", keyword) &&
          !keyword.starts_with("x-")) {
        throw std::invalid_argument("the JSON Schema keyword '" + keyword + "' is not supported");
      }
    }
    if (node.none_of != nullptr) node.description = schema["description"].string();
  }

  static bool read_assertion(SchemaNode& node, const std::string& keyword, const json::Value& value) {
    if (keyword == "type") {
      node.types = value.is_string() ? std::vector{value.string()} : json::strings_in(value);
    } else if (keyword == "enum" || keyword == "const") {
      node.values = keyword == "enum" ? value.array() : json::Array{value};
    } else if (keyword == "default") {
      node.has_default = true;
    } else if (base::has_word("minLength minItems maxLength maxItems", keyword)) {
      (keyword.starts_with("min") ? node.min_size : node.max_size) = value.integer();
    } else if (keyword == "pattern") {
      node.pattern.emplace(value.string());
    } else if (keyword == "format") {
      node.is_uri = value.string() == "uri";  // The other formats come with a pattern.
    } else if (base::has_word("minimum exclusiveMinimum maximum", keyword)) {
      (keyword == "minimum"   ? node.minimum
       : keyword == "maximum" ? node.maximum
                              : node.above) = base::Decimal::parse(value.number_text());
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
    } else if (base::has_word("prefixItems allOf anyOf oneOf", keyword)) {
      compile_each(value, keyword == "prefixItems" ? node.first_items : keyword == "allOf" ? node.all_of : node.any_of);
    } else if (keyword == "$ref" && definitions_.contains(value.string())) {
      node.all_of.push_back(definitions_[value.string()]);
    } else {
      return false;
    }
    return true;
  }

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

std::vector<std::unique_ptr<SchemaNode>> compile_schema(const json::Value& schema) { return Compiler(schema).take(); }

}  // namespace lockstep::model
