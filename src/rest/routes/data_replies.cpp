#include "rest/routes/data_replies.h"

#include <map>

#include "json/write.h"

namespace lockstep::rest {

http::Response begin_reply(std::string_view object, std::size_t more_bytes) {
  http::Response response;
  response.body.reserve(more_bytes + 256);
  json::write_string(response.body.append(R"({"object":)"), object);
  return response;
}

json::Array dropped_entries(std::string_view object, const std::vector<plan::Dropped>& dropped) {
  std::map<std::string_view, json::Array> by_reason;
  for (const auto& [field, reason] : dropped) {
    if (!base::contains(by_reason[reason], field)) by_reason[reason].emplace_back(field);
  }
  json::Array entries;
  for (const auto& [reason, fields] : by_reason)
    entries.emplace_back(json::Object{{"object", object}, {"fields", fields}, {"reason", reason}});
  return entries;
}

void finish_reply(http::Response& response, base::Spool spool, std::string_view ending) {
  spool.append(ending);
  response.more = std::make_shared<base::Spool>(std::move(spool));
}

}  // namespace lockstep::rest
