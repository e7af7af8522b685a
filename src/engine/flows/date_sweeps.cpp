#include "engine/flows/date_sweeps.h"

#include <set>

#include <fmt/core.h>

#include "base/log.h"
#include "engine/flows/job_table.h"
#include "engine/flows/run_beginning.h"
#include "engine/flows/schedules.h"
#include "engine/queue/once_table.h"
#include "engine/records/record_access.h"
#include "plan/access.h"

namespace lockstep::engine {
namespace {

constexpr std::int64_t kSweepPage = 200;

// The next page of the rows in the window, by id. Days are those of UTC.
json::Object page_query(const model::ObjectSchema& object, const model::DateWindow& window, base::Date today,
                        const json::Value& after) {
  const model::FieldSchema* field = object.find(window.field);
  const auto start_of = [&](std::int64_t offset) {
    const base::Date day = today + std::chrono::days(offset);
    return field != nullptr && field->storage == model::Storage::date ? base::format_date(day)
                                                                      : base::format_instant(day);
  };
  json::Array ranges;
  for (const auto& [first, last] : window.days)
    ranges.emplace_back(
        json::Object{{window.field, json::Object{{"$gte", start_of(first)}, {"$lt", start_of(last + 1)}}}});
  json::Array tests{json::Object{{"$or", ranges}}};
  if (!window.filter.object().empty()) tests.push_back(window.filter);
  if (!after.is_null()) tests.emplace_back(json::Object{{"id", json::Object{{"$gt", after}}}});
  return {{"where", json::Object{{"$and", tests}}},
          {"orderBy", json::Array{json::Object{{"field", "id"}, {"order", "asc"}}}}};
}

// Commits one page. The task's payload says how far it has come.
void sweep_page(UnitOfWork& unit, const plan::Context& context, const model::Flow& flow, HeldTask& held,
                const TaskTerms& terms) {
  const Task& task = held.task();
  const model::FlowTrigger& trigger = flow.trigger;
  const base::Date today =
      base::day_of(base::parse_instant(task.payload["tick"]["firedAt"].string()).value_or(context.now));
  const auto key_of = [&](const json::Value& record) {
    return fmt::format("date {} {} {}", flow.name, base::format_date(today), record["id"].string());
  };

  const auth::Caller system = context.caller.as_system();
  const plan::Context reading = node_context(context, system, context.now);
  const json::Object query =
      page_query(plan::find_object(reading, trigger.object), trigger.window, today, task.payload["after"]);
  json::Array records = RecordAccess(unit, reading, trigger.object, {Origin::flow}).find(query, kSweepPage);
  std::vector<std::string> keys;
  for (const json::Value& record : records) keys.push_back(key_of(record));
  std::set<std::string> taken;
  const store::Rows found = unit.send({once_table::select_taken(keys, unit.dialect())}).front();
  for (const store::Row row : found) taken.insert(row.text(0));

  // Only one sweep of a flow runs at a time, so nobody else takes these keys meanwhile.
  const std::int64_t most = trigger.window.most_records.value_or(std::numeric_limits<std::int64_t>::max());
  std::int64_t started = task.payload["started"].integer().value_or(0);
  sql::Statements statements;
  for (const json::Value& record : records) {
    if (started == most || taken.contains(key_of(record))) continue;
    ++started;
    const std::string& id = record["id"].string();
    statements.push_back(once_table::take(key_of(record), "", context.now, today + std::chrono::days(2)));
    unit.add_task({{.kind = std::string(kFlowTask),
                    .name = flow.name,
                    .payload = payload_of(flow::RunInput{{"time_relative", trigger.object, id}, {}, record}),
                    .causes = Causes().with({"flow " + flow.name, trigger.object + "/" + id})}});
  }

  TaskStep step{TaskStep::Kind::finish};
  if (std::ssize(records) == kSweepPage && started < most) {
    step = {terms.may_go_on() ? TaskStep::Kind::go_on : TaskStep::Kind::hand_over,
            json::Object{{"tick", task.payload["tick"]}, {"after", records.back()["id"]}, {"started", started}}};
  } else {
    append(statements, job_table::settle_flow_tick(task, nullptr, unit.view().now()));
  }
  commit_step(unit, held, step, std::move(statements));
}

}  // namespace

DateSweeps::DateSweeps(Runner& runner, TaskQueue::Claims claims) : runner_(runner) {
  runner.queue().add_kind(kDateSweepTask, *this, claims);
}

void DateSweeps::run(HeldTask& held, TaskTerms& terms) {
  try {
    while (held.is_held()) {
      runner_.run_task(held.task(), terms, [&](UnitOfWork& unit, const plan::Context& context) {
        const catalog::LiveItem* item = context.catalog.item("flow", held.task().name);
        if (item == nullptr || !context.catalog.is_enabled(*item) ||
            item->flow->trigger.kind != model::TriggerKind::time_relative)
          return commit_step(unit, held, {TaskStep::Kind::finish});
        sweep_page(unit, context, *item->flow, held, terms);
      });
    }
  } catch (const Unavailable&) {
    throw;
  } catch (const Error& error) {
    log::warn("the flow '{}' could not look for its records: {}", held.task().name, error.what());
    runner_.commit_step(
        held, {TaskStep::Kind::finish},
        job_table::record(held.task(), {job_table::AttemptStatus::failed, error.what()}, runner_.queue().now()));
  }
}

}  // namespace lockstep::engine
