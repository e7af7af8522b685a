#pragma once

#include <set>
#include <tuple>

#include "engine/import_lookup.h"

namespace lockstep::engine {

// Foretells which rows of a chunk its object's unique indexes would refuse, so that each can fail alone.
class UniqueKeys {
 public:
  explicit UniqueKeys(const model::Object& object) : object_(object) {}

  // `old` is null for an insert, whose id matters only if it was given.
  void want(const plan::Record& record, const plan::Record* old, bool has_given_id);

  // Takes a round trip for each index that it has to search.
  void ask(Reach& reach);

  // Notes the keys that the row takes and gives up, or throws Error if another row holds one.
  void claim(const plan::Record& record, const plan::Record* old, bool has_given_id, Ledger& ledger);

 private:
  // The keys that a row takes and gives up in one index.
  struct Change {
    KeyFinder* finder;
    std::optional<sql::Key> taken;
    std::optional<sql::Key> given_up;
  };

  std::vector<Change> changes_of(const plan::Record& record, const plan::Record* old, bool has_given_id);

  const model::Object& object_;
  std::map<std::pair<const model::Index*, model::Cell>, KeyFinder> finders_;  // By index and organization.
};

// The checks of a chunk's writes, made once for each field.
class ChunkChecks {
 public:
  void want(const plan::Write& write, bool is_update);  // The write must outlive this.

  // Takes up to three round trips, and one more for each reference into another database.
  void ask(Reach& reach, const model::Object& object);

  // Throws the Error that the single write would get. A record that only the ledger knows passes.
  void require(const plan::Write& write, const Ledger& ledger) const;

 private:
  struct Asked {
    plan::Check check;
    std::set<std::string> passed;
  };

  std::map<std::tuple<const model::Field*, plan::Check::Kind, const model::Object*>, Asked> asked_;
  std::map<bool, std::vector<const plan::Write*>> policed_;  // Updates have other policies than inserts.
  std::set<const plan::Write*> outside_policy_;
};

}  // namespace lockstep::engine
