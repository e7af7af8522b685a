#include "engine/imports/import_undo.h"

#include <fmt/core.h>

#include "engine/imports/import_errors.h"
#include "engine/records/record_errors.h"
#include "json/parse.h"

namespace lockstep::engine {
namespace {

using api::WriteAction;

json::Object unsealed(const plan::Context& context, const model::ObjectSchema& object, json::Object values) {
  for (const model::FieldSchema& field : object.fields) {
    json::Value* value = field.storage == model::Storage::secret ? values.find(field.name) : nullptr;
    if (value == nullptr || value->is_null()) continue;
    const auto secret = context.secret_key != nullptr
                            ? context.secret_key->open(value->string(), plan::place_of_secret(object, field))
                            : std::nullopt;
    if (!secret) {
      throw Error(
          errors::kNotUndoable,
          fmt::format("The old values of '{}' need the LOCKSTEP_SECRET_KEY that they were written with.", field.name));
    }
    *value = *secret;
  }
  return values;
}

}  // namespace

UndoPlan plan_undo(const plan::Context& context, const std::string& object, const store::Rows& log) {
  const model::ObjectSchema& found = plan::find_object(context, object);
  UndoPlan plan{object, {}, std::ranges::count(found.fields, object, &model::FieldSchema::reference) > 0};
  for (const store::Row row : log) {
    const json::Value result = json::parse(row.text(0));
    const std::string& id = result["id"].string();
    if (result["action"] == "created") plan.writes.push_back({WriteAction::remove, object, id});
    if (result["action"] != "updated") continue;
    plan.writes.push_back(
        {WriteAction::update, object, id, unsealed(context, found, json::parse(row[1].value_or("{}")).object())});
  }
  return plan;
}

Undone carry_out(Call& call, RecordWrites& writer, const UndoPlan& plan) {
  Undone undone;
  bool keeps_created = false;
  for (auto next = plan.writes.begin(); next != plan.writes.end();) {
    auto end = next + std::min(plan.writes.end() - next, std::ptrdiff_t{api::kMaxWrites});
    if (plan.refers_to_itself)
      end = std::find_if(next, end, [&](const api::WriteRequest& write) { return write.action != next->action; });
    if (keeps_created && next->action == WriteAction::remove) {
      undone.failed += end - next;
      next = end;
      continue;
    }
    for (const Outcome& outcome :
         writer.write_each(call, plan.object, {.writes = {next, end}, .continues_on_error = true}, false)) {
      const api::WriteRequest& write = *next++;
      const Error* error = std::get_if<Error>(&outcome);
      const bool is_delete = write.action == WriteAction::remove;
      const bool is_gone = error != nullptr && error->code() == errors::kRecordNotFound;
      if (error == nullptr) ++(is_delete ? undone.deleted : undone.restored);
      if (error == nullptr || (is_delete && is_gone)) continue;
      if (undone.failed++ == 0) undone.first_failure = fmt::format("Record '{}': {}", write.id.value(), error->what());
      keeps_created |= plan.refers_to_itself && !is_delete && !is_gone;
    }
  }
  return undone;
}

}  // namespace lockstep::engine
