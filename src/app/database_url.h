#pragma once

#include <string>
#include <string_view>

#include "copy/link.h"

namespace lockstep::app {

// Reads file:PATH or postgres://…. Throws UsageError, which names `what` and does not repeat the URL.
copy::Location locate_database(const std::string& url, std::string_view what);

}  // namespace lockstep::app
