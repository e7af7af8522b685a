#include "rest/openapi/openapi_page.h"

#include <map>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "json/parse.h"
#include "json/write.h"
#include "rest/pages/html.h"

// Every function here gives HTML, and escapes what it takes from the document.
namespace lockstep::rest::openapi {
namespace {

constexpr std::string_view kHead = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Lockstep API</title>
<style>:root{color-scheme:light dark}body{font:15px/1.5 system-ui;max-width:64rem;margin:2rem auto;padding:0 1rem}
table{border-collapse:collapse;width:100%;margin:.5rem 0 1rem}summary{cursor:pointer;padding:.2rem 0}
td{border-top:1px solid #8884;padding:.3rem .6rem;vertical-align:top}td:first-child{width:12rem}
summary b{display:inline-block;width:4.5rem;text-transform:uppercase}nav a{margin-right:.6rem}</style>
)";

// One at a time, since the whole document would take ten times its size.
json::Member parsed(const json::Member& verbatim) {
  return {verbatim.key, json::parse(json::to_string(verbatim.value))};
}

std::string_view name_in(const json::Value& reference) {
  const std::string_view path = reference["$ref"].string();
  return path.substr(path.rfind('/') + 1);
}

bool is_required(const json::Value& schema, const std::string& name) {
  return base::contains(schema["required"].array(), json::Value(name));
}

std::string type_of(const json::Value& schema);

std::string members_of(const json::Value& schema) {
  std::vector<std::string> members;
  for (const auto& [name, member] : schema["properties"].object())
    members.push_back(fmt::format("{}{}: {}", escape(name), is_required(schema, name) ? "" : "?", type_of(member)));
  return members.empty() ? "object" : fmt::format("{{ {} }}", base::join(members, ", "));
}

// Much as TypeScript would write it.
std::string type_of(const json::Value& schema) {
  if (schema["$ref"].is_string()) return fmt::format(R"(<a href="#schema-{0}">{0}</a>)", escape(name_in(schema)));
  if (!schema["const"].is_null()) return escape(json::to_string(schema["const"]));
  std::vector<std::string> choices;
  for (const json::Value& value : schema["enum"].array()) choices.push_back(escape(json::to_string(value)));
  for (const json::Value& branch : schema["anyOf"].array()) choices.push_back(type_of(branch));
  if (!choices.empty()) return base::join(choices, " | ");
  for (const json::Value& type : schema["type"].is_string() ? json::Array{schema["type"]} : schema["type"].array()) {
    choices.push_back(type == "array"    ? fmt::format("[{}]", type_of(schema["items"]))
                      : type == "object" ? members_of(schema)
                                         : escape(type.string()));
  }
  return choices.empty() ? "any" : base::join(choices, " | ");
}

std::string notes_on(const json::Value& schema) {
  std::string notes = schema["title"].is_string() ? fmt::format("<b>{}</b> ", escape(schema["title"].string())) : "";
  notes += escape(schema["description"].string());
  for (const char* keyword : {"format", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"}) {
    if (!schema[keyword].is_null())
      notes += fmt::format(" <i>{} {}</i>", keyword, escape(json::to_string(schema[keyword])));
  }
  return schema["readOnly"].is_true() ? notes + " <i>read-only</i>" : notes;
}

std::string row(std::string_view name, const std::string& type, const std::string& notes) {
  return fmt::format("<tr><td>{}<td><code>{}</code><td>{}\n", escape(name), type, notes);
}

std::string content_of(const json::Value& holder) {
  const json::Value& schema = holder["content"]["application/json"]["schema"];
  return !schema.is_null() ? type_of(schema) : holder["content"].is_null() ? "" : "a file";
}

std::string render_operation(const json::Value& document, const std::string& path, const json::Member& method) {
  const json::Value& operation = method.value;
  std::string html = fmt::format("<details><summary><b>{}</b><code>{}</code> {}</summary><table>\n", escape(method.key),
                                 escape(path), escape(operation["summary"].string()));
  for (const json::Value& parameter : operation["parameters"].array()) {
    html += row(fmt::format("{} ({})", parameter["name"].string(), parameter["in"].string()),
                type_of(parameter["schema"]), notes_on(parameter));
  }
  if (operation["requestBody"].is_object()) html += row("body", content_of(operation["requestBody"]), "");
  for (const auto& [status, given] : operation["responses"].object()) {
    const json::Value& response = given["$ref"].is_null() ? given : document["components"]["responses"][name_in(given)];
    html += row(status, content_of(response), notes_on(response));
  }
  return html + "</table></details>\n";
}

std::string render_schema(const json::Member& named) {
  const json::Value& schema = named.value;
  std::string html = fmt::format("<h3 id=\"schema-{0}\">{0}</h3><p>{1}\n", escape(named.key), notes_on(schema));
  if (schema["properties"].object().empty()) return html + fmt::format("<p><code>{}</code>\n", type_of(schema));
  html += "<table>\n";
  for (const auto& [name, member] : schema["properties"].object())
    html += row(is_required(schema, name) ? name : name + "?", type_of(member), notes_on(member));
  return html + "</table>\n";
}

}  // namespace

std::string render_page(const json::Value& document) {
  std::map<std::string, std::string> by_tag;
  for (const auto& [path, methods] : document["paths"].object()) {
    for (const json::Member& text : methods.object()) {
      const json::Member method = parsed(text);
      by_tag[method.value["tags"].array().at(0).string()] += render_operation(document, path, method);
    }
  }
  std::string html(kHead);
  html += fmt::format("<h1>Lockstep API</h1>\n<p>{} <a href=\"/api/v1/openapi.json\">openapi.json</a>\n<nav>",
                      escape(document["info"]["description"].string()));
  for (const json::Value& tag : document["tags"].array())
    html += fmt::format("<a href=\"#tag-{0}\">{0}</a>\n", escape(tag["name"].string()));
  html += "<a href=\"#schemas\">Schemas</a></nav>\n";
  for (const json::Value& tag : document["tags"].array()) {
    html += fmt::format("<h2 id=\"tag-{0}\">{0}</h2><p>{1}</p>\n{2}", escape(tag["name"].string()), notes_on(tag),
                        std::exchange(by_tag[tag["name"].string()], {}));
  }
  html += "<h2 id=\"schemas\">Schemas</h2><p>A name that ends in ? may be left out.\n";
  for (const json::Member& schema : document["components"]["schemas"].object()) html += render_schema(parsed(schema));
  html += "</html>\n";
  return html;
}

}  // namespace lockstep::rest::openapi
