#include "base/version.h"

namespace lockstep::base {

std::string_view version() { return LOCKSTEP_VERSION; }

}  // namespace lockstep::base
