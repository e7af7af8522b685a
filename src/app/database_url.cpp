#include "app/database_url.h"

#include <fmt/core.h>

#include "app/command.h"

namespace lockstep::app {

copy::Location locate_database(const std::string& url, std::string_view what) {
  if (url.starts_with("postgres://") || url.starts_with("postgresql://")) return {sql::Dialect::postgres, url};
  std::string path = url.starts_with("file:") ? url.substr(url.starts_with("file://") ? 7 : 5) : "";
  if (path.empty() || path == ":memory:") throw UsageError(fmt::format("{} must be file:PATH or postgres://…", what));
  return {sql::Dialect::sqlite, std::move(path)};
}

}  // namespace lockstep::app
