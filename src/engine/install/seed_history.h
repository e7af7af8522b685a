#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "engine/transaction/unit_of_work.h"
#include "model/objects/object.h"
#include "plan/record.h"

namespace lockstep::engine {

// Locks a row and gives it. Suspends.
std::optional<plan::Record> lock_row(UnitOfWork& unit, const model::ObjectSchema& object, const std::string& id);

// Tells the seeded rows that are as an install left them from those that someone has edited or deleted since. It goes
// by their values, so it sees an edit by plain SQL too. Ask it before any seed is written. Calls suspend.
class SeedHistory {
 public:
  enum class State { untouched, edited, deleted };

  explicit SeedHistory(UnitOfWork& unit) : unit_(unit) {}

  // The row that a seed record became at an earlier install, if it did.
  std::optional<std::string> row_of(const model::ObjectSchema& object, const std::string& seed);

  // Any row that exists and that no install has written is untouched.
  State state_of(const model::ObjectSchema& object, const std::string& id);

  // The same for a row that was seeded by a release that kept no digests, judged by its stamps.
  State state_by_stamps(const model::ObjectSchema& object, const std::string& id);

  // Says which row a record stands for, and how it was found.
  void note(const model::ObjectSchema& object, const std::string& seed, const std::string& id, State state);

  // Stores that, with what the untouched rows hold now. One that does not exist was refused, and may load another time.
  void save();

 private:
  struct Known {
    std::map<std::string, std::string> rows;          // By seed.
    std::multimap<std::string, std::string> digests;  // By row. Records of several versions may stand for one.
  };
  struct Noted {
    const model::ObjectSchema* object;
    std::string id;
    State state;
  };

  const Known& known(const model::ObjectSchema& object);

  UnitOfWork& unit_;
  std::map<std::string, Known> known_;                          // By object.
  std::map<std::pair<std::string, std::string>, Noted> noted_;  // By object and seed.
};

}  // namespace lockstep::engine
