#pragma once

#include <optional>
#include <string_view>

#include "base/time.h"
#include "flow/variables.h"

namespace lockstep::flow {

// Fills in the `{tokens}` of a node's config. What a token stands for is never read as a template again.
// Each call throws NodeFailure for an unknown function, or for a result that is too large.
class Templates {
 public:
  // `user` is `$User`, and null if the run has none. Both references must outlive this.
  Templates(const Variables& variables, const json::Value& user, base::Instant now)
      : variables_(variables), user_(user), now_(now) {}

  // Text that is one token becomes that token's value, of any type, and nothing if it is unresolved. An object then
  // lacks the key, and a list has null in its place.
  std::optional<json::Value> fill(const json::Value& value) const;

  // For a record filter, which must not match more for having lost a value. So an unresolved token fails, unless it is
  // one of the filter's own, such as `{today}`. An object that a token stands for is a value, not a set of operators.
  json::Value fill_filter(const json::Value& filter) const;

  // For `a.b` without its braces.
  std::optional<json::Value> token(std::string_view text) const;

 private:
  enum class Unresolved { is_empty, fails };

  std::optional<json::Value> path(std::string_view text) const;
  std::optional<json::Value> moved_time(std::string_view text) const;
  std::string fill_text(std::string_view text, Unresolved unresolved) const;

  const Variables& variables_;
  const json::Value& user_;
  const base::Instant now_;
};

}  // namespace lockstep::flow
