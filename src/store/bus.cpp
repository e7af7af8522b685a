#include "store/bus.h"

#include "base/error.h"
#include "base/version.h"
#include "json/parse.h"
#include "json/write.h"

namespace lockstep::store {

// The same as the triggers send on PostgreSQL.
std::string bus_message(const Entry& entry) {
  const bool is_item = entry.kind == Entry::Kind::item;
  return json::to_string(json::Object{{"originNode", base::node_id()},
                                      {"type", is_item ? std::string_view(entry.subject) : name_of(entry.kind)},
                                      {"name", is_item ? json::Value(entry.detail) : json::Value()},
                                      {"state", "active"},
                                      {"organizationId", nullptr}});
}

bool is_own_message(std::string_view message) {
  constexpr std::size_t kLongestOwn = 4096;
  if (message.size() > kLongestOwn) return false;
  try {
    return json::parse(message)["originNode"].string() == base::node_id();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace lockstep::store
