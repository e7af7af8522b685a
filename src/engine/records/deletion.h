#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "engine/transaction/database_router.h"
#include "plan/dependents.h"
#include "plan/rollup.h"
#include "sql/statement.h"
#include "store/rows.h"

namespace lockstep::engine {

// Works out all that deleting one record entails, a level of references in each round. It visits each row once, so
// cycles end. It sends nothing to the transaction itself; it only reads from other databases.
class Deletion {
 public:
  using Ids = std::vector<std::string>;

  // The rows that point at some of those that go, through one field.
  struct Link {
    plan::Dependents dependents;
    Ids targets;
    std::map<std::string, std::string> found;  // The referring field's value, by the id of its row.
    std::set<std::string> visible;             // Those of them that a refusal may tell of.
  };

  // The parents of the rows that it finds are added to `outdated`.
  Deletion(const plan::Context& context, const model::ObjectSchema& object, const std::string& id,
           plan::StaleSummaries& stale_summaries, DatabaseRouter& router);

  // Statements that lock the rows which point at those found last. Empty when there is nothing more to find.
  sql::Statements next_round();

  // Throws Error if a cascade reaches a row that the caller may not delete.
  void take_results(std::span<const store::Rows> results);

  // The writes. Throws Error if a row that stays forbids the delete.
  sql::Statements finish() const;

  // The ids of the rows that go, by object.
  const std::map<std::string, std::set<std::string>, std::less<>>& to_delete() const { return to_delete_; }
  bool will_delete(std::string_view object, const std::string& id) const;

  // Whether the writes may change rows other than the record's own.
  bool reaches_other_rows() const { return !links_.empty(); }
  const std::vector<Link>& links() const { return links_; }

  // The ids in a stored list of references whose records stay.
  json::Array staying(const model::FieldSchema& field, const std::string& list) const;

 private:
  // Whether a row of `found` forbids the delete.
  bool is_needed_by(const Link& link, const std::string& id, const std::string& value) const;
  void require_unneeded() const;
  void unlist(const Link& link, sql::Statements& statements) const;

  const plan::Context& context_;
  plan::StaleSummaries& stale_summaries_;
  DatabaseRouter& router_;
  const sql::Dialect dialect_;
  std::map<std::string, std::set<std::string>, std::less<>> to_delete_;  // By object.
  std::map<std::string, Ids> unexplored_;
  std::vector<Link> links_;
  std::vector<std::size_t> awaited_;  // The links whose rows the last round asked for.
};

}  // namespace lockstep::engine
