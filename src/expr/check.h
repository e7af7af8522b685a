#pragma once

#include <string>
#include <vector>

#include "expr/tree.h"

namespace lockstep::expr {

// The names that an expression may use where it stands.
struct Scope {
  std::vector<std::string> variables;
  std::vector<std::string> fields;  // Of `record` and `previous`. The members of other variables are not checked.
};

// All that an evaluation can read, without repeats and in the order of first use.
// A record that is used whole, or indexed by a computed key, counts as all of its fields.
struct Reads {
  std::vector<std::string> variables;
  std::vector<std::string> record;
  std::vector<std::string> previous;
};

// Throws SourceError at the first unknown variable, field or function, wrong number of arguments, or literal regex that
// does not compile. Types are not checked.
Reads check(const Tree& tree, const Scope& scope);

}  // namespace lockstep::expr
