#include "model/automation/job.h"

#include <algorithm>

namespace lockstep::model {

std::shared_ptr<const ScheduledJob> compile_job(const json::Value& body, Issues& issues) {
  constexpr std::chrono::milliseconds kLongestJob = std::chrono::hours(24);
  const std::size_t known_issues = issues.size();
  const DefinitionReader definition(body, "", issues);
  definition.require("handler");
  auto job = std::make_shared<ScheduledJob>(ScheduledJob{definition.text("name"), definition.text("handler")});
  job->schedule = compile_schedule(body["schedule"], "schedule", issues).value_or(Schedule());
  job->retry = compile_retry_policy(definition.child("retryPolicy"));
  if (const auto timeout = definition.count("timeoutMs")) job->timeout = std::chrono::milliseconds(*timeout);
  if (job->timeout > kLongestJob) definition.fail("timeoutMs", "too_big", "A job may take a day at most.");
  job->is_enabled = !body["enabled"].is_false();
  return issues.size() == known_issues ? job : nullptr;
}

}  // namespace lockstep::model
