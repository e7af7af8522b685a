#pragma once

#include <string>

#include "sql/statement.h"
#include "store/rows.h"

// The statements of lockstep_seed, which remembers the row that each seed record became.
namespace lockstep::engine::seed_table {

struct SeededRow {
  std::string seed;  // Stands for the record in every version of its app.
  std::string record_id;
  std::string digests;  // JSON: by field, a digest of the value that the last install left.
};

sql::Statement select(const std::string& object);
SeededRow read(const store::Row& row);

sql::Statement put(const std::string& object, const SeededRow& row);
sql::Statement remove_all(const std::string& object);

}  // namespace lockstep::engine::seed_table
