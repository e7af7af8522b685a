#pragma once

#include <algorithm>
#include <vector>

#include "fuzz/fuzz.h"
#include "json/parse.h"
#include "json/write.h"
#include "tabular/row.h"

namespace lockstep::fuzz {

using Rows = std::vector<tabular::Row>;

// The rows that are left, each checked for what every reader promises.
inline Rows read_rows(tabular::RowReader& reader) {
  Rows rows;
  for (tabular::Row row; reader.next(row);) {
    require(row.number >= 1, "rows count from 1");
    std::size_t following = 0;
    for (const tabular::Cell& cell : row.cells) {
      require(cell.column >= following && cell.column < tabular::kMaxColumns, "columns rise, within the limit");
      require(!cell.text().empty(), "a row has no empty cell");
      require(json::try_parse(json::to_string(cell.value)) == cell.value, "a cell is well-formed text or a JSON value");
      following = cell.column + 1;
    }
    rows.push_back(row);
  }
  return rows;
}

// Whether they show the same text in the same columns.
inline bool look_alike(const Rows& a, const Rows& b) {
  return std::ranges::equal(a, b, [](const tabular::Row& row, const tabular::Row& other) {
    return std::ranges::equal(row.cells, other.cells, [](const tabular::Cell& x, const tabular::Cell& y) {
      return x.column == y.column && x.text() == y.text();
    });
  });
}

// The values of a row as a writer takes them.
inline json::Array values_of(const tabular::Row& row, std::size_t width) {
  json::Array values(width);
  for (const tabular::Cell& cell : row.cells) values.at(cell.column) = cell.value;
  return values;
}

inline std::size_t width_of(const Rows& rows) {
  std::size_t width = 1;
  for (const tabular::Row& row : rows) {
    if (!row.cells.empty()) width = std::max(width, row.cells.back().column + 1);
  }
  return width;
}

}  // namespace lockstep::fuzz
