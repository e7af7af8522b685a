#include "engine/metadata/seed_table.h"

#include <fmt/format.h>

#include "store/column_list.h"

namespace lockstep::engine::seed_table {
namespace {

constexpr store::ColumnList kColumns{"seed, record_id, digests"};

}  // namespace

sql::Statement select(const std::string& object) {
  return {fmt::format("SELECT {} FROM lockstep_seed WHERE object = $1", kColumns.list()), {object}};
}

SeededRow read(const store::Row& row) {
  return {row.text(kColumns["seed"]), row.text(kColumns["record_id"]), row.text(kColumns["digests"])};
}

sql::Statement put(const std::string& object, const SeededRow& row) {
  return {
      "INSERT INTO lockstep_seed (object, seed, record_id, digests) VALUES ($1, $2, $3, $4) "
      "ON CONFLICT (object, seed) DO UPDATE SET record_id = excluded.record_id, digests = excluded.digests",
      {object, row.seed, row.record_id, row.digests}};
}

sql::Statement remove_all(const std::string& object) {
  return {"DELETE FROM lockstep_seed WHERE object = $1", {object}};
}

}  // namespace lockstep::engine::seed_table
