#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "json/value.h"
#include "sql/statement.h"
#include "store/rows.h"

// The statements of sys_metadata_commit, which holds packages' commits.
namespace lockstep::engine::commit_table {

struct NewCommit {
  std::string id;
  std::string_view package;
  std::string_view parent;  // The commit that this one undoes. Empty if it publishes drafts.
  std::optional<std::string> message;
  json::Array items;  // How each item stood before.
  std::optional<std::string> actor;
  base::Instant created_at;
};

// It comes after all earlier commits of its package.
sql::Statement insert(const NewCommit& commit);

// The newest first; and those rows as clients see them.
sql::Statement select_all(std::string_view package);
json::Array read_all(const store::Rows& rows);

sql::Statement remove_all(std::string_view package);

}  // namespace lockstep::engine::commit_table
