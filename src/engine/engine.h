#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "api/limits.h"

namespace lockstep::net {
class Workers;
}  // namespace lockstep::net

namespace lockstep::replica {
class Fence;
class Follower;
}  // namespace lockstep::replica

namespace lockstep::engine {

class ImportJobs;
class Imports;
class ItemWrites;
class RecordReads;
class RecordWrites;
class Runner;
class Sessions;
class Users;
class Watches;

// The use cases of one replica that keep state or enter the fence themselves. The others are functions of a View.
// This header only names them, so that a change to one rebuilds no more than its callers.
class Engine {
  // It comes first, since the references below point into it.
  struct UseCases;
  std::unique_ptr<UseCases> use_cases_;

 public:
  // `without` holds the kinds of automation that the operator has agreed to go without.
  Engine(replica::Fence& replica_fence, replica::Follower& follower, std::vector<std::string> without,
         const api::Limits& limits);
  ~Engine();

  replica::Fence& fence;  // It runs those others.
  Users& users;
  Sessions& sessions;
  Runner& runner;
  net::Workers& file_workers;  // They read and write the files of imports and exports.
  RecordReads& record_reads;
  ItemWrites& item_writes;
  RecordWrites& record_writes;
  Imports& imports;
  ImportJobs& import_jobs;
  Watches& watches;

  std::atomic<bool> is_leaving = false;  // The replica has been told to stop.
};

}  // namespace lockstep::engine
