#include "base/version.h"

#include "base/crypto.h"

namespace lockstep::base {

std::string_view version() { return LOCKSTEP_VERSION; }

std::string_view node_id() {
  static const std::string kId = hex(random_bytes(6));
  return kId;
}

}  // namespace lockstep::base
