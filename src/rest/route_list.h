#pragma once

#include <string>

namespace lockstep::rest {

// A line with the method and the pattern of each route, in the order in which they are tried.
std::string route_list();

}  // namespace lockstep::rest
