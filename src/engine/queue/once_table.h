#pragma once

#include <string>
#include <vector>

#include "engine/queue/pruning.h"

// lockstep_once holds keys that must outlive their tasks: that of an inbound hook, and a record's day in a
// time-relative flow. Taking a key commits with the task that it stands for.
namespace lockstep::engine::once_table {

// Gives the key's value: `value` if this has taken the key, and otherwise that of whoever did. It waits for the commit
// of anyone who is taking it. A key that has expired is free.
sql::Statement take(const std::string& key, const std::string& value, base::Instant now, base::Instant expires_at);

// Those of the keys that are taken.
sql::Statement select_taken(const std::vector<std::string>& keys, sql::Dialect dialect);

OldRows expired();

}  // namespace lockstep::engine::once_table
