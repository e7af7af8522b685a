#include "rest/timing.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "json/write.h"

namespace lockstep::rest {
namespace {

// Clients and proxies refuse large headers.
constexpr std::size_t kMaxQueries = 20;
constexpr std::size_t kMaxQueryBytes = 300;

std::string milliseconds(net::Clock::duration time) {
  return fmt::format("{:.2f}", std::chrono::duration<double, std::milli>(time).count());
}

json::Object detail_of(const store::Trace& trace) {
  std::vector<store::Trace::Query> slowest = trace.queries;
  std::ranges::stable_sort(slowest, std::greater(), &store::Trace::Query::time);
  slowest.resize(std::min(slowest.size(), kMaxQueries));
  json::Array queries;
  for (auto& [text, time] : slowest) {
    text.resize(std::min(text.size(), kMaxQueryBytes));
    std::ranges::replace_if(
        text, [](char c) { return static_cast<unsigned char>(c) > 0x7E; }, '?');
    queries.emplace_back(json::Object{{"sql", text}, {"dur", json::Number{milliseconds(time)}}});
  }
  json::Object db{{"count", trace.queries.size()},
                  {"totalMs", json::Number{milliseconds(trace.time)}},
                  {"slowest", queries.empty() ? json::Value() : queries.front()},
                  {"queries", queries}};
  if (trace.queries.size() > kMaxQueries) db.set("truncated", true);
  return {{"db", db}};
}

}  // namespace

Timing timing_wanted(const http::Request& request) {
  const auto header = request.header("x-os-debug-timing");
  if (!header) return Timing::none;
  const std::string value = base::lower(*header);
  return value == "json" ? Timing::detail : base::has_word("1 true yes on", value) ? Timing::summary : Timing::none;
}

void add_timing(http::Response& response, Timing timing, const store::Trace& trace, net::Clock::duration total) {
  if (timing == Timing::none) return;
  response.headers.emplace_back(
      "Server-Timing",
      fmt::format(R"(db;dur={};desc="{} queries", rounds;desc="{}", total;dur={};desc="Total server time")",
                  milliseconds(trace.time), trace.queries.size(), trace.rounds, milliseconds(total)));
  if (timing == Timing::detail)
    response.headers.emplace_back("X-OS-Debug-Timing-Detail", json::to_string(detail_of(trace)));
}

}  // namespace lockstep::rest
