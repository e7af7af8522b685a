#include "engine/flows/job_runner.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/log.h"
#include "engine/flows/app_functions.h"
#include "engine/flows/job_host.h"
#include "engine/flows/job_table.h"
#include "engine/flows/schedules.h"
#include "model/automation/job.h"

namespace lockstep::engine {
namespace {

using job_table::AttemptStatus;

job_table::JobAttempt attempt_job(scripts::Sandbox& sandbox, const model::ScheduledJob& job,
                                  const AppFunction& function, JobHost& host) {
  const json::Object argument{
      {"jobId", job.name},
      {"data", json::Object()},
      {"bundle", function.code->bundle.empty() ? json::Value() : json::verbatim(function.code->bundle)}};
  try {
    const scripts::Outcome outcome =
        sandbox.call(function.run_for(scripts::FunctionCaller::job, job.timeout), argument, host);
    if (const auto* returned = std::get_if<scripts::Returned>(&outcome)) {
      const json::Value value = returned->value.value_or(nullptr);
      if (value["outcome"] == "degraded") return {AttemptStatus::degraded, value["reason"].string()};
      return {};
    }
    const auto* crashed = std::get_if<scripts::Crashed>(&outcome);
    return {crashed != nullptr && crashed->is_timeout ? AttemptStatus::timeout : AttemptStatus::failed,
            failure_of(job.function, outcome)};
  } catch (const Unavailable&) {
    throw;
  } catch (const Error& error) {
    return {AttemptStatus::failed, error.what()};
  }
}

}  // namespace

JobRunner::JobRunner(Runner& runner, TaskQueue::Claims claims) : runner_(runner) {
  runner.queue().add_kind(kJobTask, *this, claims);
}

void JobRunner::run(HeldTask& held, TaskTerms& terms) {
  const Task& task = held.task();
  std::shared_ptr<const model::ScheduledJob> job;
  std::optional<AppFunction> function;
  Call call;
  runner_.fence().run(call, [&](View& view) {
    const catalog::LiveItem* item = view.catalog().item("job", task.name);
    job = item != nullptr ? item->job : nullptr;
    function = job ? find_function(view.catalog(), job->function, item) : std::nullopt;
  });
  if (!job) return runner_.commit_step(held, {TaskStep::Kind::finish}, {JobHost::forget_calls(task.id)});

  const base::Instant started_at = runner_.queue().now();
  JobHost host(runner_, held, terms);
  job_table::JobAttempt attempt{AttemptStatus::failed, fmt::format("No app has a function '{}'.", job->function)};
  if (function) attempt = attempt_job(runner_.sandbox(), *job, *function, host);
  attempt.number = task.payload["attempt"].integer().value_or(1);
  attempt.started_at = started_at;

  const base::Instant now = runner_.queue().now();
  TaskStep step{TaskStep::Kind::finish};
  if (attempt.status >= AttemptStatus::failed) {
    log::warn("attempt {} of the job '{}' failed: {}", attempt.number, task.name, attempt.error);
    if (attempt.number <= job->retry.retries) {
      step = {TaskStep::Kind::hand_over, json::Object{{"tick", task.payload["tick"]}, {"attempt", attempt.number + 1}},
              now + job->retry.delay(attempt.number, base::random_fraction())};
    }
  }
  sql::Statements statements = job_table::record(task, attempt, now);
  statements.push_back(JobHost::forget_calls(task.id));
  runner_.commit_step(held, step, statements);
}

sql::Statements JobRunner::on_cancel(View&, const Task& task) { return {JobHost::forget_calls(task.id)}; }

}  // namespace lockstep::engine
