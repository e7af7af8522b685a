#include "app/node.h"

#include <stdexcept>

#include "app/secret_key.h"
#include "postgres/driver.h"
#include "postgres/listener.h"
#include "postgres/side_writer.h"
#include "redis/bus.h"
#include "sqlite/driver.h"
#include "store/schema.h"

namespace lockstep::app {
namespace {

bool is_postgres(std::string_view url) { return url.starts_with("postgres://") || url.starts_with("postgresql://"); }

std::string path_in(const std::string& file_url) { return file_url.substr(file_url.starts_with("file://") ? 7 : 5); }

void check_bus(const ServeOptions& options) {
  try {
    if (options.bus.starts_with("redis")) return void(redis::parse_address(options.bus));
  } catch (const std::invalid_argument& error) {
    throw std::runtime_error(fmt::format("--bus: {}", error.what()));
  }
  if (!options.bus.empty() && !base::has_word("postgres none", options.bus))
    throw std::runtime_error("--bus must be postgres, redis://… or none");
  if (options.bus == "postgres" && !is_postgres(options.database))
    throw std::runtime_error("--bus postgres needs a PostgreSQL --database");
}

// No message repeats a PostgreSQL URL, which may hold a password.
std::unique_ptr<store::Driver> open_store(const ServeOptions& options) {
  check_bus(options);
  const std::string& url = options.database;
  if (!is_postgres(url) && !url.starts_with("file:"))
    throw std::runtime_error("--database must be file:PATH or postgres://…");
  const std::string path = path_in(url);
  try {
    std::unique_ptr<store::Driver> driver =
        is_postgres(url) ? postgres::open(url, options.store) : sqlite::open(path, options.store);
    store::prepare_schema(*driver);
    return driver;
  } catch (const std::exception& error) {
    throw std::runtime_error(fmt::format(
        "cannot use the {}: {}", is_postgres(url) ? "PostgreSQL database" : "database file " + path, error.what()));
  }
}

// On SQLite a heartbeat joins the group commit, since the file has but one write lock.
replica::Heartbeat::Write side_writer(store::Driver& driver, const std::string& url) {
  if (is_postgres(url)) return postgres::side_writer(url);
  return [&driver](const sql::Statements& statements) {
    store::Trace trace;
    store::Transaction(driver, {.lock_wait = std::chrono::milliseconds(500)}, trace).commit(statements);
  };
}

}  // namespace

Node::Node(const ServeOptions& options) : options_(options), driver_(open_store(options)) {}

replica::Provisions Node::provisions() const {
  replica::Provisions all = options_.provisions;
  if (!all.secret_key && !is_shared()) all.secret_key = key_beside(path_in(options_.database));
  return all;
}

void Node::start_following() {
  net::Bell& bell = fence_.wakeups().bell();
  if (options_.bus.starts_with("redis")) {
    bus_ = redis::open_bus(redis::parse_address(options_.bus), bell);
  } else if (is_shared() && options_.bus != "none") {
    bus_ = std::make_unique<postgres::Listener>(options_.database, bell);
  } else {
    log::info("the bus reaches no other process; watchers hear of any other's changes within a second");
  }
  poller_.emplace(*driver_, reader_, follower_, fence_.wakeups(), bus_.get(), options_.kept_log_entries);
  heartbeat_.emplace(follower_, driver_->dialect(), side_writer(*driver_, options_.database));
}

}  // namespace lockstep::app
