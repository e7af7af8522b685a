#pragma once

#include <cstddef>
#include <deque>
#include <vector>

#include "store/driver.h"

namespace lockstep::postgres {

// A round of several requests, in which statements that share a text and can be merged are sent as one, in the place
// of the first. See sql::merge().
class MergedRound {
 public:
  explicit MergedRound(const store::Round& statements);  // The statements must outlive this.

  const store::Round& round() const { return round_; }

  // Turns the results of round(), and of whatever followed it, into those of the statements that were given. The
  // failure of a merged statement counts as that of its first member.
  void split(store::Results& results) const;

 private:
  using Places = std::vector<std::size_t>;

  const std::size_t given_;
  store::Round round_;
  std::vector<Places> places_;  // Of the members of each statement of round_. Their first places ascend.
  std::deque<sql::Statement> merged_;
};

}  // namespace lockstep::postgres
