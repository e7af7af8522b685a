#pragma once

#include <span>

#include "plan/analysis.h"
#include "store/rows.h"

namespace lockstep::engine {

// One group of a breakdown.
struct Line {
  struct Key {
    json::Value value;
    json::Value label;  // Its option's label or its record's title. Null if it has none that the caller may read.
  };

  std::vector<Key> keys;  // For each of the breakdown's axes.
  json::Array now;        // For each figure.
  json::Array before;     // The same, if there is a comparison.
};

// The groups of a breakdown, with derived figures worked out and those of the two windows side by side. `reads` has
// the rows of `now`, and then those of `before`. Throws Error if there are too many.
std::vector<Line> lines_of(const plan::Analysis& analysis, const plan::Breakdown& breakdown,
                           std::span<const store::Rows> reads);

// By `order` and then by their keys, exactly as a store that pages them does.
void sort_lines(std::vector<Line>& lines, const plan::Analysis& analysis, const plan::Breakdown& breakdown,
                std::vector<plan::Rank> order);

}  // namespace lockstep::engine
