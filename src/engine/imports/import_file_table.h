#pragma once

#include <string>

#include "base/spool.h"
#include "engine/queue/pruning.h"
#include "replica/gate.h"

// lockstep_import_file holds the file of each import job until that has ended, so that any replica can go on with it.
// The file is written and read in pieces, each in a transaction of its own. Calls suspend.
namespace lockstep::engine::import_file_table {

// A file for an object with secret fields is encrypted as they are.
void write(replica::Fence& fence, Call& call, const std::string& job, const std::string& object,
           const base::Spool& file);

// Throws Error if this replica cannot decrypt it.
base::Spool read(replica::Fence& fence, const std::string& job);

sql::Statement remove(const std::string& job);

// The pieces of uploads that never became jobs.
OldRows abandoned();

}  // namespace lockstep::engine::import_file_table
