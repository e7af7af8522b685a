#pragma once

#include <string_view>

#include "rest/route.h"

// What operators use: the list of replicas, the metrics and the page.
namespace lockstep::rest {

void add_ops_routes(Routes& routes);

// Lets a request with this bearer token read the metrics, without asking the database. An empty token admits nobody.
void admit_scrapers(Routes& routes, std::string_view token);

}  // namespace lockstep::rest
