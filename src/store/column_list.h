#pragma once

#include <cstddef>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>

namespace lockstep::store {

// The result columns of a statement, written once. It gives both the statement's text and the place of each column:
//
//   constexpr store::ColumnList kColumns{"u.id, u.email, count(*) AS sessions"};
//   fmt::format("SELECT {} FROM …", kColumns.list());
//   row.text(kColumns["email"]);
//
// A column's name is the last word of its expression. Names are looked up when the code is compiled, so reading by name
// costs nothing, and a name that is not in the list does not compile.
class ColumnList {
 public:
  // Commas separate the columns, and may otherwise stand only in parentheses.
  constexpr explicit ColumnList(std::string_view list) : own_(list) {}

  // For a statement that gives more after these, which keep their places. The result cannot be extended again.
  consteval ColumnList followed_by(std::string_view more) const {
    if (!more_.empty()) throw std::logic_error("these columns are extended already");
    ColumnList longer = *this;
    longer.more_ = more;
    return longer;
  }

  std::string list() const { return std::string(own_).append(more_.empty() ? "" : ", ").append(more_); }

  consteval std::size_t operator[](std::string_view name) const {
    std::size_t place = 0;
    for (const std::string_view part : {own_, more_}) {
      int depth = 0;
      std::size_t word = 0;  // Where the latest word began.
      for (std::size_t at = 0; at <= part.size(); ++at) {
        const char c = at < part.size() ? part[at] : ',';
        if (c == '(') ++depth;
        if (c == ')') --depth;
        if (c == ',' && depth == 0) {
          if (part.substr(word, at - word) == name) return place;
          ++place;
        }
        if (c == ',' || c == ' ' || c == '.') word = at + 1;
      }
    }
    throw std::logic_error("there is no such column");
  }

 private:
  std::string_view own_;
  std::string_view more_;
};

}  // namespace lockstep::store
