#pragma once

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "json/write.h"
#include "transfer/record_source.h"

namespace lockstep::transfer {

inline std::shared_ptr<const model::ObjectSchema> item_object() {
  model::Issues issues;
  auto object = model::compile_object(json::parse(R"({"name":"item","sharingModel":"private","fields":{
    "name":{"type":"text","label":"Item name"}, "note":{"type":"textarea","label":"=Note"},
    "price":{"type":"currency","label":"Price"}, "qty":{"type":"number","label":"Quantité"},
    "active":{"type":"boolean"}, "due":{"type":"date"}, "seen":{"type":"datetime"}, "at":{"type":"time"},
    "size":{"type":"select","options":[{"value":"sm","label":"Small"},{"value":"lg","label":"Large"}]},
    "fits":{"type":"multiselect","options":[{"value":"sm","label":"Small"},{"value":"lg","label":"Large"},
      {"value":"xl","label":"Big, very"},{"value":"aa","label":"Twin"},{"value":"bb","label":"Twin"},
      {"value":"cc","label":"sm"}]},
    "tags":{"type":"tags"}, "firm":{"type":"lookup","reference":"firm"},
    "extra":{"type":"json"}, "spot":{"type":"location"}, "pin":{"type":"secret"},
    "serial":{"type":"autonumber"}, "rank":{"type":"number","readonly":true},
    "home":{"type":"text","label":"Phone"}, "work":{"type":"text","label":"Phone"},
    "alias":{"type":"text","label":"name"}, "share":{"type":"percent"}, "score":{"type":"percent","max":100},
    "mobile":{"type":"phone"}}})"),
                                      issues);
  if (!issues.empty()) throw std::logic_error(model::summarize(issues));
  return object;
}

// `query` is as in a URL, without escapes.
inline ImportRequest request_of(std::string_view body, std::string_view query = "", std::string_view type = "") {
  std::vector<std::pair<std::string, std::string>> parameters;
  for (const std::string_view part : base::split(query, '&')) {
    const std::size_t equals = part.find('=');
    if (!part.empty()) parameters.emplace_back(part.substr(0, equals), part.substr(equals + 1));
  }
  base::Spool spool;
  spool.append(body);
  return read_import_request(type, parameters, std::move(spool), 32);
}

// Each record as JSON or as `code:field`, or else the code and message of the refusal.
inline std::string imported(std::string_view body, std::string_view query = "", std::string_view type = "",
                            const json::Value& mapping = {}) {
  static const auto kObject = item_object();
  try {
    RecordSource source(request_of(body, query, type), kObject, mapping, {});
    std::vector<std::string> rows;
    while (const auto record = source.next()) {
      rows.push_back(record->fault ? record->fault->code + ":" + record->fault->field
                                   : json::to_string(record->values));
      if (record->row != std::ssize(rows)) return "rows are misnumbered";
    }
    return source.total() == std::ssize(rows) ? base::join(rows, " ") : "rows are miscounted";
  } catch (const Error& error) {
    return fmt::format("{} {}", error.code().name, error.what());
  }
}

}  // namespace lockstep::transfer
