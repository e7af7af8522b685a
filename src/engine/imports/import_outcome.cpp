#include "engine/imports/import_outcome.h"

#include <array>

#include "api/refusal.h"

namespace lockstep::engine {

json::Object RowOutcome::to_json() const {
  constexpr std::array kActions{"created", "updated", "skipped", "failed"};
  json::Object entry{
      {"row", row}, {"ok", action != Action::failed}, {"action", kActions.at(static_cast<std::size_t>(action))}};
  if (!id.empty()) entry.set("id", id);
  if (!fault.code.empty()) entry.set("code", fault.code);
  if (!fault.field.empty()) entry.set("field", fault.field);
  if (!fault.message.empty()) entry.set("error", fault.message);
  if (!dropped.empty()) entry.set("droppedFields", json::array_of(dropped));
  return entry;
}

transfer::RowFault fault_of(const Error& error) {
  transfer::RowFault fault{std::string(error.code().name), "", error.what()};
  const json::Object details = api::details_of(error);
  const json::Array& entries = details["fields"].array();
  fault.field = (entries.empty() ? details : entries.front().object())["field"].string();
  if (!entries.empty()) fault.code = entries.front()["code"].string();
  return fault;
}

void ImportCounts::add(const RowOutcome& outcome) {
  ++*std::array{&created, &updated, &skipped, &failed}.at(static_cast<std::size_t>(outcome.action));
}

void ImportCounts::add_to(json::Object& reply) const {
  reply.set("created", created);
  reply.set("updated", updated);
  reply.set("skipped", skipped);
  reply.set("errors", failed);
}

}  // namespace lockstep::engine
