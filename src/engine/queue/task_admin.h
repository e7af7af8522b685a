#pragma once

#include <string>

#include "engine/queue/task_queue.h"

// The /tasks routes, for platform admins. Run each through the fence. They give the reply's data, and throw Error for a
// refusal.
namespace lockstep::engine {

// Throws Error unless the caller is a platform admin.
void require_operator(const replica::View& view);

json::Object list_tasks(replica::View& view, const task_table::TaskQuery& query);

// Makes a task due now that is dead, or that waits for its time.
json::Object retry_task(replica::View& view, TaskQueue& queue, const std::string& id);

// A task that is running commits nothing more.
json::Object cancel_task(replica::View& view, TaskQueue& queue, const std::string& id);

}  // namespace lockstep::engine
