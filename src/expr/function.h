#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "expr/activation.h"
#include "expr/pattern.h"
#include "expr/value.h"

namespace lockstep::expr {

// What a parameter accepts, and the type in which the function receives it.
enum class Takes {
  any,
  text,
  loose_text,  // Text, from whatever `string()` takes. Null is ''.
  integer,     // std::int64_t, from any whole number.
  number,      // Of any of the three types.
  instant,     // base::Instant, from ISO text too.
  list,
};

struct FunctionCall {
  std::span<CelValue> arguments;  // A method's receiver is the first. None is a fault.
  Budget& budget;
  const Clock& clock;
  const Pattern* pattern;  // For `matches` with a literal regex.

  const CelValue& operator[](std::size_t index) const { return arguments[index]; }
  bool has(std::size_t index) const { return index < arguments.size(); }
  Text text(std::size_t index) const { return std::get<Text>(arguments[index]); }
  std::int64_t integer(std::size_t index) const { return std::get<std::int64_t>(arguments[index]); }
  base::Instant instant(std::size_t index) const { return std::get<base::Instant>(arguments[index]); }
  List list(std::size_t index) const { return std::get<List>(arguments[index]); }
};

inline constexpr std::size_t kMostParameters = 3;

struct Function {
  Kind form;  // `call` or `method`.
  std::string_view name;
  std::vector<Takes> parameters;
  CelValue (*body)(const FunctionCall&);
  std::size_t optional = 0;  // How many of the last parameters may be left out.

  // Converts the arguments in place, charges for one pass over their text, and runs the body.
  CelValue operator()(const FunctionCall& call) const;
};

std::vector<Function> scalar_functions();
std::vector<Function> text_functions();
std::vector<Function> time_functions();

}  // namespace lockstep::expr
