#include "rest/route_list.h"

#include "rest/route.h"

namespace lockstep::rest {

std::string route_list() {
  std::string lines;
  for (const Route& route : all_routes()) lines.append(route.method).append(" ").append(route.pattern).append("\n");
  return lines;
}

}  // namespace lockstep::rest
