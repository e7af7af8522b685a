#pragma once

#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>

#include "copy/link.h"

namespace lockstep::app {

bool is_postgres_url(std::string_view url);

// The path in a file: URL. Empty for any other.
std::string path_in_url(const std::string& url);

// Reads file:PATH or postgres://…. Throws UsageError, which names `what` and does not repeat the URL.
copy::Location locate_database(const std::string& url, std::string_view what);

// Why the database did not open, for the operator. It does not repeat a PostgreSQL URL, which may hold a password.
std::runtime_error unusable_database(const copy::Location& location, const std::exception& cause);

}  // namespace lockstep::app
