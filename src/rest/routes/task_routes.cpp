#include "engine/engine.h"
#include "engine/flows/automation.h"
#include "engine/queue/task_admin.h"
#include "rest/routes/field_errors.h"

namespace lockstep::rest {
namespace {

constexpr std::int64_t kMostTasksListed = 1000;

http::Response list_tasks(Exchange& x) {
  using engine::task_table::TaskState;
  x.allow_only("state kind limit offset");
  engine::task_table::TaskQuery query{.kind = x.text("kind"), .offset = x.count("offset").value_or(0)};
  query.limit = limit_parameter(x, query.limit, kMostTasksListed);
  const std::string state = word_parameter(x, "state", "waiting running dead");
  for (const TaskState one : {TaskState::waiting, TaskState::running, TaskState::dead}) {
    if (name_of(one) == state) query.state = one;
  }
  return wrapped(x.run([&](engine::View& view) { return engine::list_tasks(view, query); }));
}

template <auto UseCase>
http::Response change_task(Exchange& x) {
  x.allow_only("");
  return wrapped(x.run([&](engine::View& view) { return UseCase(view, x.engine.queue, x.params[0]); }));
}

http::Response run_job_now(Exchange& x) {
  x.allow_only("");
  return wrapped(x.engine.automation.schedules.run_now(x.call, x.params[0]));
}

}  // namespace

void add_task_routes(Routes& routes) {
  routes.push_back({"GET", "/api/v1/tasks", Envelope::wrapped, Access::session, list_tasks});
  routes.push_back(
      {"POST", "/api/v1/tasks/:/retry", Envelope::wrapped, Access::session, change_task<engine::retry_task>});
  routes.push_back(
      {"POST", "/api/v1/tasks/:/cancel", Envelope::wrapped, Access::session, change_task<engine::cancel_task>});
  routes.push_back({"POST", "/api/v1/jobs/:/run", Envelope::wrapped, Access::session, run_job_now});
}

}  // namespace lockstep::rest
