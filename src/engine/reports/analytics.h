#pragma once

#include "api/dataset_query.h"
#include "engine/records/runner.h"

namespace lockstep::engine {

// Answers a dashboard's or a report's query from the rows and fields that the caller may read. All its groups are read
// in one round trip and one snapshot; other datasources, and hooks that use `ctx.api`, add rounds. `languages` are the
// tags that the caller prefers. Suspends, and throws Error for a refusal.
json::Value query_dataset(Runner& runner, Call& call, const api::DatasetQuery& query,
                          const std::vector<std::string>& languages, const api::Limits& limits);

}  // namespace lockstep::engine
