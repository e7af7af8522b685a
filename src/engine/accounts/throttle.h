#pragma once

#include <string>
#include <vector>

#include "engine/accounts/account_types.h"
#include "replica/gate.h"

namespace lockstep::engine {

// Counts one attempt at a secret against the client's address and, if one is named, against an account, which need not
// exist. The counts are in the database, so replicas share them.
//
// An attempt is settled after its password was checked and before the verdict is told, under the locks of its counts.
// Once one is full, right and wrong get the same refusal. So guesses sent at once learn no more than guesses sent in
// turn, and any number of right passwords may be under way.
class Throttle {
 public:
  Throttle(replica::Fence& fence, const Client& client, std::string_view email = "");

  // Together they throw Throttled early, which saves the hashing.
  sql::Statement select_counts() const;
  void require_room(const store::Rows& counts, base::Instant now) const;

  // Counts a failure, or clears the account's count. Suspends, and throws Throttled.
  void settle(Call& call, bool has_succeeded) const;

  // Clears an account's count.
  static sql::Statement forgive(std::string_view email);

 private:
  struct Count {
    std::string subject;
    std::int64_t limit = 0;
    bool is_account = false;
  };

  replica::Fence& fence_;
  std::vector<Count> counts_;  // In the order in which they are locked.
};

}  // namespace lockstep::engine
