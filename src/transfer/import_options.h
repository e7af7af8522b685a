#pragma once

#include "transfer/import_request.h"

namespace lockstep::transfer {

// Sets one option from its value in an envelope, where null leaves it as it is. Throws Error naming what is unknown.
void set_option(ImportRequest& request, std::string_view key, const json::Value& value);

// Sets the options of a query string.
void set_options(ImportRequest& request, const std::vector<std::pair<std::string, std::string>>& query);

std::optional<WriteMode> write_mode_named(std::string_view name);

}  // namespace lockstep::transfer
