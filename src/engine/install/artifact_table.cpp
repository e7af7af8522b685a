#include "engine/install/artifact_table.h"

#include <fmt/core.h>

#include "store/column_list.h"

namespace lockstep::engine::artifact_table {
namespace {

constexpr store::ColumnList kColumns{"checksum, version, is_current, has_seed_rows"};

}  // namespace

sql::Statement select(const model::Artifact& artifact) {
  return {fmt::format("SELECT {} FROM lockstep_artifact WHERE package_id = $1 AND (is_current = true OR checksum = $2)",
                      kColumns.list()),
          {artifact.id, artifact.checksum}};
}

InstalledArtifact read(const store::Row& row) {
  return {row.text(kColumns["checksum"]), row.text(kColumns["version"]), row.flag(kColumns["is_current"]),
          row.flag(kColumns["has_seed_rows"])};
}

sql::Statements make_current(const model::Artifact& artifact, base::Instant now) {
  return {{"UPDATE lockstep_artifact SET is_current = false WHERE package_id = $1", {artifact.id}},
          {"INSERT INTO lockstep_artifact (package_id, checksum, version, is_current, has_seed_rows, installed_at) "
           "VALUES ($1, $2, $3, true, true, $4) "
           "ON CONFLICT (package_id, checksum) DO UPDATE SET is_current = true, has_seed_rows = true, installed_at = "
           "excluded.installed_at",
           {artifact.id, artifact.checksum, artifact.version, now}}};
}

}  // namespace lockstep::engine::artifact_table
