#include "app/node.h"

#include <limits>
#include <stdexcept>

#include <fmt/core.h>

#include "app/command.h"
#include "app/database_url.h"
#include "app/secret_key.h"
#include "base/log.h"
#include "postgres/driver.h"
#include "postgres/listener.h"
#include "postgres/side_writer.h"
#include "redis/bus.h"
#include "sqlite/driver.h"
#include "store/schema.h"
#include "store/transaction.h"

namespace lockstep::app {
namespace {

void check_bus(const ServeOptions& options) {
  try {
    if (options.bus.starts_with("redis")) return void(redis::parse_address(options.bus));
  } catch (const std::invalid_argument& error) {
    throw UsageError(fmt::format("--bus: {}", error.what()));
  }
  if (!options.bus.empty() && !base::has_word("postgres none", options.bus))
    throw UsageError("--bus must be postgres, redis://… or none");
  if (options.bus == "postgres" && !is_postgres_url(options.database))
    throw UsageError("--bus postgres needs a PostgreSQL --database");
}

std::unique_ptr<store::Driver> open_store(const ServeOptions& options) {
  check_bus(options);
  const copy::Location location = locate_database(options.database, "--database");
  try {
    const auto open_driver = location.dialect == sql::Dialect::sqlite ? sqlite::open : postgres::open;
    std::unique_ptr<store::Driver> driver = open_driver(location.address, options.store);
    store::prepare_schema(*driver);
    return driver;
  } catch (const std::exception& error) {
    throw unusable_database(location, error);
  }
}

// On SQLite a heartbeat joins the group commit, since the file has but one write lock.
replica::Heartbeat::Write side_writer(store::Driver& driver, const std::string& url) {
  if (is_postgres_url(url)) return postgres::side_writer(url);
  return [&driver](const sql::Statements& statements) {
    store::Trace trace;
    store::Transaction(driver, {.lock_wait = std::chrono::milliseconds(500)}, trace).commit(statements);
  };
}

}  // namespace

Node::Node(const ServeOptions& options)
    : options_(options),
      driver_(open_store(options)),
      connector_(options.data_directory, path_in_url(options.database), options.store) {}

std::optional<model::SecretKey> Node::secret_key() const {
  if (options_.config.secret_key || is_shared()) return options_.config.secret_key;
  return key_beside(path_in_url(options_.database));
}

// Each holds a connection to the main database. SQLite has only one for writing, and its own queue for that.
std::size_t Node::writers_to_each_datasource() const {
  return is_shared() ? options_.store.connections / 4 : std::numeric_limits<std::size_t>::max();
}

replica::NodeConfig Node::config() {
  replica::NodeConfig all = options_.config;
  all.secret_key = secret_key();
  all.sources = &sources_;
  return all;
}

void Node::start_following() {
  net::Bell& bell = fence_.wakeups().bell();
  if (options_.bus.starts_with("redis")) {
    bus_ = redis::open_bus(redis::parse_address(options_.bus), bell);
  } else if (is_shared() && options_.bus != "none") {
    bus_ = std::make_unique<postgres::BusListener>(options_.database, bell);
  } else {
    log::info("the bus reaches no other process; watchers hear of any other's changes within a second");
  }
  poller_.emplace(reader_, follower_, fence_.wakeups(), bus_.get());
  heartbeat_.emplace(follower_, driver_->dialect(), side_writer(*driver_, options_.database));
  engine_.start();
}

}  // namespace lockstep::app
