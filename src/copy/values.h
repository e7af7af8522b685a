#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/fields/field_type.h"
#include "sql/statement.h"

namespace lockstep::copy {

struct Direction {
  sql::Dialect from;
  sql::Dialect to;
};

// The text in which a value travels, given what its store printed: PostgreSQL by a cast to text, in UTC.
// Between stores of one kind that is the value as it is. Between kinds it is the same text from either, so it can be
// compared. Nothing if the target cannot hold the value exactly.
std::optional<std::string> carry(std::string_view value, model::Storage storage, Direction direction);

// What a value that carry() refused should have been.
std::string_view wanted_form(model::Storage storage, Direction direction);

// Of a set of rows, in whatever order they come.
class Digest {
 public:
  void add(std::span<const model::Cell> row);

  std::int64_t rows() const { return rows_; }
  bool operator==(const Digest&) const = default;

 private:
  std::int64_t rows_ = 0;
  std::array<std::uint64_t, 4> sums_{};  // Of the quarters of each row's SHA-256.
};

}  // namespace lockstep::copy
