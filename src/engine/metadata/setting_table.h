#pragma once

#include <string>
#include <string_view>

#include "json/value.h"
#include "model/platform/settings.h"
#include "sql/statement.h"

// The statements that write sys_setting. Replicas read it into their catalogs.
namespace lockstep::engine::setting_table {

sql::Statement insert(const model::SettingNamespace& space, std::string_view key, const json::Value& value,
                      const std::string& user_id);
sql::Statement remove(const model::SettingNamespace& space, std::string_view key);

// All the namespace's values, but for those that an operator has locked.
sql::Statement remove_unlocked(const model::SettingNamespace& space);

}  // namespace lockstep::engine::setting_table
