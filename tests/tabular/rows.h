#pragma once

#include <string>

#include <fmt/core.h>

#include "base/error.h"
#include "json/write.h"
#include "tabular/row.h"

namespace lockstep::tabular {

// Such as `1: 0="a" 2=50(50%) / 2: 0=!"#N/A"`.
inline std::string describe(RowReader& reader) {
  std::string text;
  for (Row row; reader.next(row);) {
    text += fmt::format("{}{}:", text.empty() ? "" : " / ", row.number);
    for (const Cell& cell : row.cells) {
      text += fmt::format(" {}={}{}", cell.column, cell.is_error ? "!" : "", json::to_string(cell.value));
      if (!cell.shown.empty()) text += "(" + cell.shown + ")";
    }
  }
  return text;
}

// What `run` gives, or the status and message of its refusal.
template <typename Run>
std::string outcome_of(const Run& run) {
  try {
    return std::string(run());
  } catch (const Error& error) {
    return fmt::format("{} {}", error.code().status, error.what());
  }
}

}  // namespace lockstep::tabular
