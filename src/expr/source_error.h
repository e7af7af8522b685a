#pragma once

#include <string>
#include <utility>

#include "base/error.h"

namespace lockstep::expr {

// A place in an expression's source. Both count from 1, and columns count characters.
struct SourcePosition {
  int line = 1;
  int column = 1;

  // The cause, followed by this place.
  std::string describe(const std::string& cause) const {
    return cause + " (line " + std::to_string(line) + ", column " + std::to_string(column) + ")";
  }

  bool operator==(const SourcePosition&) const = default;
};

// An expression is wrong, whatever values it may be given.
class SourceError : public Error {
 public:
  SourceError(SourcePosition position, std::string cause)
      : Error(errors::kInvalidMetadata, position.describe(cause)), position_(position), cause_(std::move(cause)) {}

  SourcePosition position() const { return position_; }
  const std::string& cause() const { return cause_; }

 private:
  SourcePosition position_;
  std::string cause_;
};

}  // namespace lockstep::expr
