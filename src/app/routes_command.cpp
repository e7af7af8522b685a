#include <cstdio>
#include <memory>

#include "app/commands.h"
#include "base/text.h"
#include "json/write.h"
#include "rest/route_list.h"

namespace lockstep::app {
namespace {

std::string as_json(std::string_view list) {
  json::Array routes;
  for (const std::string_view line : base::split(base::trim(list), '\n')) {
    const std::size_t space = line.find(' ');
    routes.emplace_back(json::Object{{"method", line.substr(0, space)}, {"path", base::trim(line.substr(space))}});
  }
  return json::to_string(routes) + "\n";
}

}  // namespace

Command routes_command() {
  const auto wants_json = std::make_shared<bool>(false);
  return {.name = "routes",
          .summary = "Print the method and path of every route",
          .example = "lockstep routes | grep /meta",
          .options = {{"--json", wants_json.get(), "Print them as JSON"}},
          .run = [wants_json] {
            std::fputs((*wants_json ? as_json(rest::route_list()) : rest::route_list()).c_str(), stdout);
            return 0;
          }};
}

}  // namespace lockstep::app
