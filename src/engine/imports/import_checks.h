#pragma once

#include <set>
#include <tuple>

#include "engine/imports/import_lookup.h"

namespace lockstep::engine {

// Foretells which rows of a chunk its object's unique indexes would refuse, so that each can fail alone.
class UniqueKeys {
 public:
  explicit UniqueKeys(const model::ObjectSchema& object) : object_(object) {}

  // `old` is null for an insert, whose id matters only if it was given.
  void want(const plan::Record& record, const plan::Record* old, bool has_given_id);

  // Takes a round trip for each index that it has to search.
  void ask(DatabaseRouter& router);

  // Notes the keys that the row takes and gives up, or throws Error if another row holds one.
  void claim(const plan::Record& record, const plan::Record* old, bool has_given_id, ImportLedger& ledger);

 private:
  // The keys that a row takes and gives up in one index.
  struct KeyChange {
    KeyFinder* finder;
    std::optional<sql::Key> taken;
    std::optional<sql::Key> given_up;
  };

  std::vector<KeyChange> changes_of(const plan::Record& record, const plan::Record* old, bool has_given_id);

  const model::ObjectSchema& object_;
  std::map<std::pair<const model::Index*, model::Cell>, KeyFinder> finders_;  // By index and organization.
};

// The checks of a chunk's writes, made once for each field.
class ChunkChecks {
 public:
  void want(const plan::Write& write, bool is_update);  // The write must outlive this.

  // Takes up to three round trips, and one more for each reference into another database.
  void ask(DatabaseRouter& router, const model::ObjectSchema& object);

  // Throws the Error that the single write would get. A record that only the ledger knows passes.
  void require(const plan::Write& write, const ImportLedger& ledger) const;

 private:
  struct Asked {
    plan::Check check;
    std::set<std::string> passed;
  };

  std::map<std::tuple<const model::FieldSchema*, plan::Check::Kind, const model::ObjectSchema*>, Asked> asked_;
  std::map<bool, std::vector<const plan::Write*>> policed_;  // Updates have other policies than inserts.
  std::set<const plan::Write*> outside_policy_;
};

}  // namespace lockstep::engine
