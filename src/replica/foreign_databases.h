#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "model/fields/secret_key.h"
#include "model/objects/datasource.h"
#include "net/periodic_task.h"
#include "replica/follower.h"
#include "replica/foreign_database.h"

namespace lockstep::replica {

// How this process opens other databases.
class Connector {
 public:
  virtual ~Connector() = default;

  // Why the datasource may not be used here. It connects to nothing.
  virtual std::optional<model::Issue> fault_in(const model::Datasource& datasource) const = 0;

  // As ForeignDatabase::Open.
  virtual std::unique_ptr<store::Driver> open(const model::Datasource& datasource,
                                              const std::string& password) const = 0;
};

// The other databases that this replica has open. Any fiber may use it; make and destroy it on one.
//
// A ForeignDatabase is found by what its datasource says, never by name alone, so a request cannot get one that its
// catalog does not describe. Once the follower's catalog no longer describes it, it closes with the last request that
// holds it.
class ForeignDatabases {
 public:
  // The first two must outlive this. `writers` is how many writes to one datasource may run at once.
  ForeignDatabases(Follower& follower, const Connector& connector, std::optional<model::SecretKey> key,
                   std::size_t writers);

  const Connector& connector() const { return connector_; }

  // For the valid body of a datasource, and the sealed password that `catalog` holds for it. Connects to nothing.
  std::shared_ptr<ForeignDatabase> find(const catalog::Catalog& catalog, const json::Value& body);

  // The follower's catalog if it is this one, and otherwise null.
  std::shared_ptr<const catalog::Catalog> if_current(const catalog::Catalog& catalog);

 private:
  struct Entry {
    std::string identity;
    std::shared_ptr<ForeignDatabase> source;
  };

  std::shared_ptr<ForeignDatabase> make(const json::Value& body, const std::string& sealed) const;
  bool is_current(const std::string& name, const std::string& identity);
  void sweep();
  void close(std::shared_ptr<ForeignDatabase> source);

  Follower& follower_;
  const Connector& connector_;
  const std::optional<model::SecretKey> key_;
  const std::size_t writers_;

  std::mutex mutex_;
  std::map<std::string, Entry> open_;  // By name.
  net::TaskGroup closing_;
  net::PeriodicTask sweeper_;
};

// Empty if the datasource has no password.
std::string sealed_password(const catalog::Catalog& catalog, std::string_view datasource);

}  // namespace lockstep::replica
