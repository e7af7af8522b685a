#pragma once

#include "replica/gate.h"

namespace lockstep::engine {

// The next page of a job's failed rows, in the file's order. Empty after the last. The caller must have been shown to
// know the job. Run it through the fence.
json::Array failed_rows(View& view, const std::string& job, std::int64_t after_row);

}  // namespace lockstep::engine
