#pragma once

#include "store/driver.h"

namespace lockstep::postgres {

// Gives `send` a round of several requests, in which statements that share a text and can be merged stand as one, in
// the place of the first; see sql::merge(). Returns the results of the statements that were given, and of whatever
// `send` put behind them. The failure of a merged statement counts as that of its first member.
store::Results send_merged(const store::Round& statements,
                           base::FunctionRef<store::Results(const store::Round& merged)> send);

}  // namespace lockstep::postgres
