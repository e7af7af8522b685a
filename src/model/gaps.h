#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "json/value.h"

namespace lockstep::model {

// Something in an item that the protocol knows and this version does not run. None is ever passed over in silence.
struct Gap {
  enum class Kind {
    restriction,  // Leaving it out would let through, or lose, what the author meant to guard. Always refused.
    automation,   // It would fire by itself. Refused unless the operator names it in --without.
    grant,        // Leaving it out only withholds access. The server says so at boot.
  };

  Kind kind;
  std::string path;
  std::string what;              // Such as "the flow 'desk_escalate'".
  std::string_view switch_name;  // For automation, its word in --without.

  // Whether --without, with these words, lets it be stored.
  bool is_waived(const std::vector<std::string>& without) const;
};

std::vector<Gap> find_gaps(std::string_view type, std::string_view name, const json::Value& body);

// The words that --without takes.
inline constexpr std::string_view kAutomationSwitches = "flows jobs webhooks lifecycle";

}  // namespace lockstep::model
