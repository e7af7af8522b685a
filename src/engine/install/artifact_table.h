#pragma once

#include <string>

#include "base/time.h"
#include "model/artifact/artifact.h"
#include "sql/statement.h"
#include "store/rows.h"

// The statements of lockstep_artifact, which remembers each artifact that was ever installed.
namespace lockstep::engine::artifact_table {

struct InstalledArtifact {
  std::string checksum;
  std::string version;
  bool is_current = false;
  bool has_seed_rows = false;  // Whether its install noted its seeds in lockstep_seed.
};

// The package's current artifact, and this one if it was ever installed.
sql::Statement select(const model::Artifact& artifact);
InstalledArtifact read(const store::Row& row);

sql::Statements make_current(const model::Artifact& artifact, base::Instant now);

}  // namespace lockstep::engine::artifact_table
