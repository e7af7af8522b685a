#include "engine/metadata/commit_table.h"

#include <fmt/core.h>

#include "json/parse.h"
#include "json/write.h"
#include "store/column_list.h"

namespace lockstep::engine::commit_table {
namespace {

constexpr store::ColumnList kColumns{"id, operation, parent_commit_id, message, items, created_at, created_by"};

}  // namespace

sql::Statement insert(const NewCommit& commit) {
  return {fmt::format("INSERT INTO sys_metadata_commit (package_id, {}, ordinal) "
                      "VALUES ($1, $2, $3, $4, $5, $6, $7, $8, "
                      "(SELECT coalesce(max(ordinal), 0) + 1 FROM sys_metadata_commit WHERE package_id = $1))",
                      kColumns.list()),
          {commit.package, commit.id, commit.parent.empty() ? "apply" : "revert", sql::or_null(commit.parent),
           commit.message, json::to_string(commit.items), commit.created_at, commit.actor}};
}

sql::Statement select_all(std::string_view package) {
  return {
      fmt::format("SELECT {} FROM sys_metadata_commit WHERE package_id = $1 ORDER BY ordinal DESC", kColumns.list()),
      {package}};
}

json::Array read_all(const store::Rows& rows) {
  json::Array commits;
  for (const store::Row row : rows) {
    const json::Value items = json::parse(row.text(kColumns["items"]));
    json::Object commit{{"id", row[kColumns["id"]]},
                        {"operation", row[kColumns["operation"]]},
                        {"itemCount", items.array().size()},
                        {"items", items},
                        {"createdAt", row[kColumns["created_at"]]},
                        {"actor", row[kColumns["created_by"]]}};
    if (const auto parent = row[kColumns["parent_commit_id"]]) commit.set("parentCommitId", parent);
    if (const auto message = row[kColumns["message"]]) commit.set("message", message);
    commits.emplace_back(std::move(commit));
  }
  return commits;
}

sql::Statement remove_all(std::string_view package) {
  return {"DELETE FROM sys_metadata_commit WHERE package_id = $1", {package}};
}

}  // namespace lockstep::engine::commit_table
