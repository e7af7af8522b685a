#pragma once

#include "engine/reports/analysis_table.h"

namespace lockstep::engine {

// What goes into the description of a column, besides its definition.
struct Wording {
  const catalog::Catalog& catalog;
  const std::vector<std::string>& languages;
  json::Value translations;  // The dataset's part of the caller's bundle.
  std::string currency;      // For money that names none. It may be empty.
};

// `rows`, `fields`, `totals` if asked for, and what a client needs to list the records behind a row. `tables` has the
// lines of each breakdown.
json::Value analysis_reply(const plan::Analysis& analysis, const std::vector<std::vector<Line>>& tables,
                           bool has_totals, const Wording& wording);

}  // namespace lockstep::engine
