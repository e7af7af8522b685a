#include "rest/data_replies.h"

#include "json/write.h"

namespace lockstep::rest {

http::Response begin_reply(std::string_view object, std::size_t more_bytes) {
  http::Response response;
  response.body.reserve(more_bytes + 256);
  json::write_string(response.body.append(R"({"object":)"), object);
  return response;
}

json::Object dropped_entry(std::string_view object, const std::vector<std::string>& fields) {
  return {{"object", object}, {"fields", json::array_of(fields)}, {"reason", "readonly"}};
}

void finish_reply(http::Response& response, base::Spool spool, std::string_view ending) {
  spool.append(ending);
  response.more = std::make_shared<base::Spool>(std::move(spool));
}

}  // namespace lockstep::rest
