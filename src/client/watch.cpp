#include "client/watch.h"

#include <algorithm>
#include <thread>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "client/terminal.h"
#include "json/parse.h"

namespace lockstep::client {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestSilence = 30s;  // Two of the bookmarks that the protocol promises.
constexpr std::chrono::milliseconds kFirstPause = 100ms;
constexpr std::chrono::milliseconds kLongestPause = 5s;

// Reads server-sent events from pieces of any size.
class EventReader {
 public:
  struct Event {
    std::string kind;
    std::string id;
    std::string data;
  };

  std::vector<Event> feed(std::string_view piece) {
    std::vector<Event> events;
    for (const char c : piece) {
      if (c != '\n') {
        line_ += c;
        continue;
      }
      const std::string line(base::trim(std::exchange(line_, {})));
      if (line.empty()) events.push_back(std::exchange(event_, {}));
      const std::size_t colon = line.find(':');
      const std::string name = line.substr(0, colon);
      const std::string_view value = base::trim(std::string_view(line).substr(colon + 1));
      if (name == "event") event_.kind = value;
      if (name == "id") event_.id = value;
      if (name == "data") event_.data += value;
    }
    return events;
  }

 private:
  std::string line_;
  Event event_;
};

std::string line_of(const json::Value& event) {
  std::string line = fmt::format("{}  {:>5}  {:<7} {}/{}", event["ts"].string(), event["seq"].number_text(),
                                 event["op"].string(), event["ref"]["type"].string(), event["ref"]["name"].string());
  if (event["actor"].is_string()) line += "  by " + event["actor"].string();
  if (event["message"].is_string()) line += "  " + event["message"].string();
  return line;
}

class Watcher {
 public:
  Watcher(Remote& remote, std::string path, bool as_json)
      : remote_(remote), path_(std::move(path)), as_json_(as_json) {}

  // Follows one connection to its end, and waits before the next.
  void follow() {
    std::string why = "the server ended the stream";
    try {
      listen();
    } catch (const Unreachable& lost) {
      if (!has_connected_) throw;
      why = lost.what();
    } catch (const Refused& refused) {
      if (!has_connected_ || (refused.status() < 500 && refused.status() != 429 && refused.status() != 408)) throw;
      why = refused.what();
    }
    if (std::exchange(is_live_, false)) remark(fmt::format("Reconnecting: {}.", why));
    std::this_thread::sleep_for(pause_);
    pause_ = std::min(pause_ * 2, kLongestPause);
  }

 private:
  // After an `error` event the server hangs up. The status of the next try says whether that is for good.
  void listen() {
    EventReader reader;
    const auto begin = [&](const Remote::HeaderOf& header) {
      if (!header("Content-Type").starts_with("text/event-stream")) throw Refused(200, "");
      has_connected_ = true;
    };
    const auto take = [&](std::string_view piece) {
      for (const EventReader::Event& event : reader.feed(piece)) handle(event);
    };
    remote_.download(path_,
                     {last_id_.empty() ? Pairs() : Pairs{{"Last-Event-ID", last_id_}}, begin, take, kLongestSilence});
  }

  void handle(const EventReader::Event& event) {
    if (event.kind == "change" && as_json_) print_json(json::parse(event.data));
    if (event.kind == "change" && !as_json_) print(line_of(json::parse(event.data)));
    if (event.kind == "bookmark" && !std::exchange(is_live_, true)) {
      remark(fmt::format("Watching, at seq {}.", json::parse(event.data)["seq"].number_text()));
      pause_ = kFirstPause;
    }
    if (!event.id.empty()) last_id_ = base::printable(event.id);
  }

  Remote& remote_;
  const std::string path_;
  const bool as_json_;
  std::string last_id_;
  std::chrono::milliseconds pause_ = kFirstPause;
  bool has_connected_ = false;
  bool is_live_ = false;  // This connection has caught up.
};

}  // namespace

void watch(Remote& remote, const WatchOptions& options) {
  std::string organization = options.organization;
  if (organization == "active")
    organization = remote.get("/auth/organization/get-active-member")["organizationId"].string();
  const Pairs query{{"type", options.type}, {"name", options.name}, {"org", organization}, {"since", options.since}};
  Watcher watcher(remote, "/meta/_watch" + query_of(query), options.as_json);
  for (;;) watcher.follow();
}

}  // namespace lockstep::client
