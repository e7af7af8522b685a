#include "rest/mcp/mcp_tools.h"

#include <array>
#include <map>

#include <fmt/core.h>

#include "api/query.h"
#include "api/writes.h"
#include "engine/engine.h"
#include "engine/flows/automation.h"
#include "engine/records/actions.h"
#include "engine/records/record_reads.h"
#include "engine/records/record_writes.h"
#include "engine/records/runner.h"
#include "json/parse.h"
#include "model/validation/json_schema.h"
#include "rest/mcp/mcp_descriptions.h"
#include "rest/openapi/value_schema.h"
#include "rest/routes/data_replies.h"

namespace lockstep::rest::mcp {
namespace {

using engine::View;
using Arguments = const json::Object&;

constexpr std::int64_t kMaxRecords = 50;
constexpr std::int64_t kMaxGroups = 1000;
constexpr std::size_t kMaxPageBytes = std::size_t{4} << 20U;

const std::string& object_in(Arguments arguments) { return arguments["objectName"].string(); }

api::ListQuery query_in(const Exchange& x, json::Object arguments, std::int64_t default_limit) {
  const std::string object = object_in(arguments);
  arguments.erase("objectName");
  arguments.erase("timezone");
  api::ListQuery query = api::parse_list_body(object, std::move(arguments), x.limits);
  query.limit = query.limit.value_or(default_limit);
  return query;
}

json::Value rows_of(engine::Page& page) {
  if (page.records.size() > kMaxPageBytes)
    throw Error(errors::kReplyTooLarge, "A tool's result may have at most 4 MiB. Ask for fewer rows or fields.");
  return json::verbatim(page.records.view());
}

json::Value query_records(Exchange& x, Arguments arguments) {
  engine::Page page = x.engine.record_reads.list(x.call, object_in(arguments), query_in(x, arguments, kMaxRecords));
  return json::Object{
      {"object", object_in(arguments)}, {"records", rows_of(page)}, {"total", page.total}, {"hasMore", page.has_more}};
}

json::Value aggregate_records(Exchange& x, Arguments arguments) {
  const std::string& zone = arguments["timezone"].string();
  engine::Page page =
      x.engine.record_reads.list(x.call, object_in(arguments), query_in(x, arguments, kMaxGroups), zone);
  return json::Object{{"rows", rows_of(page)}, {"totalGroups", page.total}, {"hasMore", page.has_more}};
}

json::Value get_record(Exchange& x, Arguments arguments) {
  return json::verbatim(x.engine.record_reads.get(x.call, object_in(arguments), arguments["recordId"].string(), {}));
}

template <api::WriteAction kAction>
json::Value write_record(Exchange& x, Arguments arguments) {
  api::WriteRequest write{.action = kAction, .object = object_in(arguments), .data = arguments["data"]};
  if (kAction != api::WriteAction::create) write.id = arguments["recordId"].string();
  const engine::Written written = x.engine.record_writes.write(x.call, write);
  json::Object result{{"object", write.object}, {"id", written.id}};
  if (kAction == api::WriteAction::remove) {
    result.set("success", true);
  } else {
    result.set("record", json::verbatim(written.record));
  }
  if (!written.dropped.empty()) result.set("droppedFields", dropped_entries(write.object, written.dropped));
  return result;
}

json::Value check_expression(Exchange& x, Arguments arguments) {
  const std::string site = arguments["site"].is_null() ? "formula" : arguments["site"].string();
  if (!base::has_word("formula validation", site)) throw NotBuilt(fmt::format("flows, and so the site {}", site));
  return x.run([&](View& view) {
    return validate_expression(engine::context_of(view), object_in(arguments), arguments["expression"].string(), site);
  });
}

// Whether the action is exposed is judged in the try that runs it.
json::Value run_action(Exchange& x, Arguments arguments) {
  const std::string& name = arguments["actionName"].string();
  std::string object;
  engine::ActionOutcome outcome =
      x.engine.runner.run(x.call, object_in(arguments), [&](engine::UnitOfWork& unit, const plan::Context& context) {
        object = object_of_action(context, name, object_in(arguments));
        return engine::run_action(unit, context,
                                  {object, name, arguments["recordId"].string(), arguments["params"].object()});
      });
  if (outcome.flow) outcome.value = x.engine.automation.calls.start_action(x.call, std::move(*outcome.flow));
  return json::Object{{"ok", true}, {"action", name}, {"objectName", object}, {"result", outcome.value}};
}

template <json::Object (*kList)(const plan::Context&)>
json::Value list_tool(Exchange& x, Arguments) {
  return x.run([](View& view) { return kList(engine::context_of(view)); });
}

json::Value describe_tool(Exchange& x, Arguments arguments) {
  return x.run([&](View& view) { return describe_object(engine::context_of(view), object_in(arguments)); });
}

enum class Effect { reads, writes, destroys };

struct Tool {
  std::string_view name;
  json::Value (*run)(Exchange&, Arguments);
  Effect effect;
  std::string_view required;  // Keys of kArguments, with single spaces between them.
  std::string_view optional;
  std::string_view description;
};

constexpr auto kTools = std::to_array<Tool>({
    {"list_objects", list_tool<list_objects>, Effect::reads, "", "",
     "Lists the objects (tables) that you may use. Start here."},
    {"describe_object", describe_tool, Effect::reads, "objectName", "",
     "Gives an object's fields, with their types, options and lookup targets, and says which you may write."},
    {"query_records", query_records, Effect::reads, "objectName", "where fields orderBy limit offset",
     "Gives a page of the records that match a filter, and counts all the matches."},
    {"aggregate_records", aggregate_records, Effect::reads, "objectName aggregations",
     "groupBy where having orderBy offset timezone",
     "Counts, adds up or averages the records that match a filter, in all or by group. Gives up to 1000 groups."},
    {"get_record", get_record, Effect::reads, "objectName recordId", "", "Gives one record, by its id."},
    {"create_record", write_record<api::WriteAction::create>, Effect::writes, "objectName data", "",
     "Creates a record, with the object's defaults, rules and hooks, and gives it."},
    {"update_record", write_record<api::WriteAction::update>, Effect::writes, "objectName recordId data", "",
     "Changes the named fields of a record, and gives it. Null clears a field."},
    {"delete_record", write_record<api::WriteAction::remove>, Effect::destroys, "objectName recordId", "",
     "Deletes a record for good, and with it any records that are set to cascade."},
    {"validate_expression", check_expression, Effect::reads, "objectName expression", "site",
     "Checks the syntax and the names of a CEL expression against an object. It is not run, and types are not "
     "checked."},
    {"list_actions", list_tool<list_actions>, Effect::reads, "", "",
     "Lists the app's actions that are exposed to agents and that you may run, with their params."},
    {"run_action", run_action, Effect::destroys, "actionName", "objectName recordId params",
     "Runs an action from list_actions. If it says requiresConfirmation, ask the user first."},
});

constexpr std::string_view kArguments = R"json({
  "objectName": {"type": "string", "minLength": 1, "description": "An object's name, from list_objects."},
  "recordId": {"type": "string", "minLength": 1, "description": "A record's id."},
  "data": {"type": "object", "description": "Values by field name. A lookup takes the id of the related record."},
  "where": {"type": "object", "description":
    "A filter, such as {\"status\": \"open\", \"hours\": {\"$gte\": 2}}. A field takes a value, or $eq, $ne, $gt, $gte, $lt, $lte, $in, $nin, $between, $null, $contains, $icontains, $startsWith or $endsWith. $and, $or and $not nest filters."},
  "having": {"type": "object", "description": "A filter like `where`, on the group keys and the aliases."},
  "fields": {"type": "array", "items": {"type": "string"}, "description": "The fields to return. Without it, all."},
  "orderBy": {"type": "array", "description": "The sort keys, the first one first.", "items": {
    "type": "object", "required": ["field"], "additionalProperties": false,
    "properties": {"field": {"type": "string"}, "order": {"type": "string", "enum": ["asc", "desc"]}}}},
  "limit": {"type": "integer", "minimum": 0, "maximum": 50, "description": "The size of the page. Without it, 50."},
  "offset": {"type": "integer", "minimum": 0, "description": "How many rows to skip."},
  "aggregations": {"type": "array", "minItems": 1, "description": "What to work out. Only count needs no field.",
    "items": {"type": "object", "required": ["function", "alias"], "additionalProperties": false, "properties": {
      "function": {"type": "string", "enum": ["count", "count_distinct", "sum", "avg", "min", "max"]},
      "field": {"type": "string"}, "alias": {"type": "string"}, "filter": {"type": "object"}}}},
  "groupBy": {"type": "array", "description": "Field names, or date buckets.", "items": {"anyOf": [
    {"type": "string"},
    {"type": "object", "required": ["field"], "additionalProperties": false, "properties": {
      "field": {"type": "string"}, "alias": {"type": "string"},
      "dateGranularity": {"type": "string", "enum": ["day", "week", "month", "quarter", "year"]}}}]}},
  "timezone": {"type": "string", "description": "The IANA zone of the date buckets. Without it, the server's own."},
  "expression": {"type": "string", "description": "CEL, such as record.hours * 2.0."},
  "site": {"type": "string", "enum": ["formula", "validation", "flow_condition", "template"], "description":
    "Where it will stand: in a formula field (the default) or a validation rule. The other two are not supported."},
  "actionName": {"type": "string", "minLength": 1, "description": "An action's name, from list_actions."},
  "params": {"type": "object", "description": "The action's params, by name."}
})json";

json::Object input_schema(const Tool& tool) {
  static const json::Value kSchemas = json::parse(kArguments);
  json::Object properties;
  for (const std::string_view names : {tool.required, tool.optional}) {
    for (const std::string_view name : base::split(names, ' ')) {
      if (!name.empty()) properties.set(name, kSchemas[name]);
    }
  }
  return closed_object(std::move(properties), tool.required);
}

// Against the schema that the tool declares.
void check_arguments(const Tool& tool, Arguments arguments) {
  static const auto kChecks = [] {
    std::map<std::string_view, model::JsonSchema> checks;
    for (const Tool& each : kTools)
      checks.try_emplace(each.name, input_schema(each), model::JsonSchema::Reading::standard);
    return checks;
  }();
  model::Issues issues;
  kChecks.at(tool.name).check(arguments, "arguments", issues);
  if (!issues.empty()) throw Error(errors::kValidationError, model::summarize(issues));
}

}  // namespace

json::Array tool_list() {
  json::Array tools;
  for (const Tool& tool : kTools) {
    const json::Object hints{{"readOnlyHint", tool.effect == Effect::reads},
                             {"destructiveHint", tool.effect == Effect::destroys},
                             {"openWorldHint", false}};
    tools.emplace_back(json::Object{{"name", tool.name},
                                    {"description", tool.description},
                                    {"inputSchema", input_schema(tool)},
                                    {"annotations", hints}});
  }
  return tools;
}

json::Value call_tool(Exchange& x, std::string_view name, const json::Object& arguments) {
  const auto* tool = std::ranges::find(kTools, name, &Tool::name);
  if (tool == kTools.end()) throw Error(errors::kNotFound, fmt::format("There is no tool '{}'.", name));
  // Models often send null for an argument that they mean to leave out.
  std::vector<json::Member> members;
  std::ranges::copy_if(arguments, std::back_inserter(members),
                       [](const json::Member& member) { return !member.value.is_null(); });
  const json::Object given(std::move(members));
  check_arguments(*tool, given);
  if (is_system_object(object_in(given))) {
    throw Error(errors::kPermissionDenied,
                fmt::format("'{}' names a system object, and no tool reaches those.", object_in(given)));
  }
  return tool->run(x, given);
}

}  // namespace lockstep::rest::mcp
