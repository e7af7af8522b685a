#include "engine/flows/job_host.h"

#include <fmt/core.h>

#include "engine/flows/run_beginning.h"
#include "engine/records/script_api.h"
#include "engine/records/script_run.h"
#include "json/parse.h"
#include "json/write.h"

namespace lockstep::engine {
namespace {

// A job that only reads stores its answers when they have grown to this.
constexpr std::size_t kMostUnsavedBytes = std::size_t{4} << 20U;

bool asks_for_system(std::string_view method, const json::Array& arguments) {
  const std::size_t options = base::has_word("insert upsert update", method) ? 1 : 0;
  return options < arguments.size() && arguments[options]["context"]["isSystem"].is_true();
}

json::Array without_context(std::string_view method, json::Array arguments) {
  const std::size_t options = base::has_word("insert upsert update", method) ? 1 : 0;
  if (options < arguments.size() && arguments[options].is_object()) arguments[options].edit_object().erase("context");
  return arguments;
}

}  // namespace

json::Value JobHost::call(std::string_view object, std::string_view method, const json::Array& arguments) {
  const std::optional<json::Value> earlier = earlier_answer();
  const json::Value entry = earlier ? *earlier : answer(object, method, arguments);
  if (entry["object"] != object || entry["method"] != method) {
    throw Error(errors::kResourceConflict,
                fmt::format("Its replica was lost, and when it ran again it called {} on '{}' where it had called {} "
                            "on '{}'. What it had written stays.",
                            method, object, entry["method"].string(), entry["object"].string()));
  }
  if (entry["refusal"].is_object()) throw scripts::ScriptRefusal(entry["refusal"].object());
  return entry["value"];
}

std::optional<json::Value> JobHost::earlier_answer() {
  if (earlier_.empty() && !has_caught_up_) {
    Call call;
    const store::Rows found = runner_.fence().run(call, [&](View& view) {
      return std::move(view.query({{"SELECT calls FROM lockstep_job_call WHERE task_id = $1 AND ordinal = $2",
                                    {held_.task().id, ordinal_}}})
                           .front());
    });
    has_caught_up_ = found.empty();
    if (has_caught_up_) return std::nullopt;
    json::Value calls = json::parse(found[0].text(0));
    std::ranges::move(calls.edit_array(), std::back_inserter(earlier_));
    ++ordinal_;
  }
  if (earlier_.empty()) return std::nullopt;
  std::optional<json::Value> next(std::in_place, std::move(earlier_.front()));
  earlier_.pop_front();
  return next;
}

json::Object JobHost::answer(std::string_view object, std::string_view method, const json::Array& arguments) {
  if (runner_.queue().is_draining()) throw Unavailable("This replica is stopping.");
  const bool commits = base::has_word("insert upsert update delete", method) || unsaved_bytes_ > kMostUnsavedBytes;
  json::Object entry{{"object", object}, {"method", method}};
  std::optional<sql::Statement>
      foreign_save;  // It cannot commit with a write to another datasource, and so follows it.
  try {
    runner_.run_task(held_.task(), terms_, [&](UnitOfWork& unit, const plan::Context& context) {
      const auth::Caller caller =
          asks_for_system(method, arguments) ? context.caller.as_system() : context.caller.as_anyone();
      entry.set("value", call_api(unit, node_context(context, caller, context.now), object, method,
                                  without_context(method, arguments), {}));
      if (!commits) return;
      json::Array calls = unsaved_;
      calls.emplace_back(entry);
      const sql::Statement save{
          "INSERT INTO lockstep_job_call (task_id, ordinal, calls) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
          {held_.task().id, ordinal_, json::to_string(calls)}};
      if (unit.router().is_foreign()) {
        unit.finish();
        foreign_save = save;
      } else {
        commit_step(unit, held_, {TaskStep::Kind::go_on}, {save});
      }
    });
  } catch (const Unavailable&) {
    throw;
  } catch (const Error& error) {
    entry.set("refusal", properties_of(error));
  }
  if (foreign_save) runner_.commit_step(held_, {TaskStep::Kind::go_on}, {*foreign_save});
  if (commits && entry["refusal"].is_null()) {
    ++ordinal_;
    unsaved_.clear();
    unsaved_bytes_ = 0;
  } else {
    unsaved_bytes_ += json::to_string(unsaved_.emplace_back(entry)).size();
  }
  return entry;
}

sql::Statement JobHost::forget_calls(const std::string& task_id) {
  return {"DELETE FROM lockstep_job_call WHERE task_id = $1", {task_id}};
}

}  // namespace lockstep::engine
