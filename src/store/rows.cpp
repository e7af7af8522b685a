#include "store/rows.h"

#include "base/text.h"

namespace lockstep::store {

std::optional<std::string> Rows::Row::optional_text(std::size_t column) const {
  return (*this)[column] ? std::optional(text(column)) : std::nullopt;
}

std::int64_t Rows::Row::integer(std::size_t column) const {
  return base::parse_integer((*this)[column].value_or("")).value_or(0);
}

void Rows::add(std::optional<std::string_view> cell) {
  cells_.push_back({bytes_.size(), static_cast<std::uint32_t>(cell.value_or("").size()), !cell});
  if (cell) bytes_ += *cell;
}

void Rows::clear() {
  bytes_.clear();
  cells_.clear();
}

void Rows::reserve(std::size_t rows) {
  cells_.reserve(rows * width_);
  bytes_.reserve(rows * width_ * 16);
}

}  // namespace lockstep::store
