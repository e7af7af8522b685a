#pragma once

#include "engine/messaging/inbox_table.h"
#include "replica/gate.h"

// The caller's notifications. Run each through the fence. They give the reply's data.
namespace lockstep::engine {

json::Object list_notifications(View& view, const inbox_table::InboxQuery& query);

// Without ids, it marks them all.
json::Object mark_notifications_read(View& view, const std::optional<std::vector<std::string>>& ids);

}  // namespace lockstep::engine
