#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep::store {

// The result of a statement. Every cell is in the text form of model::Storage, whichever store it came from.
class Rows {
 public:
  // A view of one row. It must not outlive its Rows. ColumnList gives the place of a column by its name.
  class Row {
   public:
    Row(const Rows& rows, std::size_t index) : rows_(&rows), first_(index * rows.width_) {}

    std::optional<std::string_view> operator[](std::size_t column) const {
      const Cell& cell = rows_->cells_.at(first_ + column);
      if (cell.is_null) return std::nullopt;
      return std::string_view(rows_->bytes_.data() + cell.offset, cell.length);
    }

    std::optional<std::string> optional_text(std::size_t column) const;

    // These read null as empty, zero and false.
    std::string text(std::size_t column) const { return std::string((*this)[column].value_or("")); }
    std::int64_t integer(std::size_t column) const;
    bool flag(std::size_t column) const { return (*this)[column] == "1"; }

    // A row is its own iterator.
    Row operator*() const { return *this; }
    void operator++() { first_ += rows_->width_; }
    bool operator==(const Row&) const = default;

   private:
    const Rows* rows_;
    std::size_t first_;
  };

  explicit Rows(std::size_t width = 0) : width_(width) {}

  // Cells are added row by row.
  void add(std::optional<std::string_view> cell);
  void reserve(std::size_t rows);

  std::size_t width() const { return width_; }
  std::size_t size() const { return width_ == 0 ? 0 : cells_.size() / width_; }
  bool empty() const { return cells_.empty(); }

  // The value of a statement that gives one column and at most one row. No row reads as null does.
  std::string scalar_text() const { return empty() ? "" : (*this)[0].text(0); }
  std::int64_t scalar_integer() const { return empty() ? 0 : (*this)[0].integer(0); }

  // Whether it holds enough to be handed on as one batch of a stream.
  bool is_full_batch() const { return bytes_.size() + cells_.size() * sizeof(Cell) > 128 * std::size_t{1024}; }
  void clear();
  Row operator[](std::size_t index) const { return {*this, index}; }
  Row begin() const { return {*this, 0}; }
  Row end() const { return {*this, size()}; }

 private:
  struct Cell {
    std::size_t offset;
    std::uint32_t length;
    bool is_null;
  };

  std::size_t width_;
  std::string bytes_;
  std::vector<Cell> cells_;
};

using Row = Rows::Row;

}  // namespace lockstep::store
