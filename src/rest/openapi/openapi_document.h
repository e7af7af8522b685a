#pragma once

#include <map>
#include <string>
#include <string_view>

#include "rest/route.h"

namespace lockstep::rest::openapi {

// One method of one path. Its schemas are patterns: see Document::fill().
struct OpenApiOperation {
  std::string_view method;
  std::string_view path;  // Under /api/v1. Each `{name}` in it is a parameter.
  std::string_view id;
  std::string_view summary;
  std::string_view parameters;  // Those outside the path, with single spaces between their names.
  std::string_view body;        // Empty if it takes none.
  int status = 200;
  std::string_view reply;     // Empty if it has none, or is a file.
  std::string_view refusals;  // The statuses that it has besides those of every route.
  Envelope envelope = Envelope::record;
  Access access = Access::session;
};

// Gathers an OpenAPI 3.1 document. It keeps its parts as text, since a catalog may hold thousands of objects.
class Document {
 public:
  // JSON text, in which `@` stands for `subject` and `<name>` for a reference to that schema. The subject must need no
  // escaping.
  static json::Value fill(std::string_view pattern, std::string_view subject = "");
  static json::Object reference(std::string_view schema);

  void add_tag(std::string_view name, std::string_view description);
  void add_schema(std::string name, const json::Value& schema);

  // In its path and its id too, `@` stands for `subject`.
  void add(std::string_view tag, const OpenApiOperation& operation, std::string_view subject = "");

  // Gives the document, in which each operation and schema is verbatim JSON, and leaves this empty.
  json::Value finish(std::string_view description);

 private:
  json::Object responses(const OpenApiOperation& operation, std::string_view subject);

  json::Array tags_;
  std::map<std::string, json::Object> paths_;
  std::map<std::string, json::Value> schemas_;
  std::map<std::string, json::Value> refusals_;
};

}  // namespace lockstep::rest::openapi
