#include "app/database_url.h"

#include <fmt/core.h>

#include "app/command.h"

namespace lockstep::app {

bool is_postgres_url(std::string_view url) {
  return url.starts_with("postgres://") || url.starts_with("postgresql://");
}

std::string path_in_url(const std::string& url) {
  return url.starts_with("file:") ? url.substr(url.starts_with("file://") ? 7 : 5) : "";
}

copy::Location locate_database(const std::string& url, std::string_view what) {
  if (is_postgres_url(url)) return {sql::Dialect::postgres, url};
  std::string path = path_in_url(url);
  if (path.empty() || path == ":memory:") throw UsageError(fmt::format("{} must be file:PATH or postgres://…", what));
  if (path.find('?') != std::string::npos) throw UsageError(fmt::format("{} takes no options after file:PATH", what));
  return {sql::Dialect::sqlite, std::move(path)};
}

std::runtime_error unusable_database(const copy::Location& location, const std::exception& cause) {
  const bool is_file = location.dialect == sql::Dialect::sqlite;
  return std::runtime_error(fmt::format(
      "cannot use the {}: {}", is_file ? "database file " + location.address : "PostgreSQL database", cause.what()));
}

}  // namespace lockstep::app
