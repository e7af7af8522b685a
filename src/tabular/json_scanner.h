#pragma once

#include <string>
#include <string_view>

#include "base/function_ref.h"

namespace lockstep::tabular {

// Finds where JSON values begin and end without building them. What is inside a value is left for a parser to check.
// Its calls throw Error (INVALID_JSON) naming the line.
class JsonScanner {
 public:
  explicit JsonScanner(std::string_view text, std::size_t at = 0) : text_(text), at_(at) {}

  // These skip white space first.
  bool is_at_end();
  bool take(char wanted);
  void expect(char wanted);
  std::string_view take_value();

  // Takes an object, and gives each key with the text of its value.
  void take_members(base::FunctionRef<void(const std::string&, std::string_view)> visit);

  [[noreturn]] void fail(std::string_view complaint) const;

 private:
  void skip_string();

  std::string_view text_;
  std::size_t at_;
};

}  // namespace lockstep::tabular
