#include "rest/route_metrics.h"

#include <fmt/core.h>

#include "base/metrics.h"

namespace lockstep::rest {
namespace {

constexpr std::array kRounds{0.0, 1.0, 2.0, 3.0, 5.0, 10.0};

double seconds(net::Clock::duration time) { return std::chrono::duration<double>(time).count(); }

}  // namespace

RouteMetrics::RouteMetrics(std::string_view method, std::string_view pattern)
    : RouteMetrics(fmt::format(R"(method="{}",route="{}")", method, pattern)) {}

RouteMetrics::RouteMetrics(const std::string& labels)
    : statuses_(labels),
      duration_("lockstep_http_request_duration_seconds", "From a request's last byte until its reply is ready.",
                labels),
      rounds_("lockstep_http_request_rounds", "A request's waits for the database.", kRounds, labels) {}

void RouteMetrics::add(int status, net::Clock::duration total, const store::Trace& trace) {
  statuses_.add(status);
  duration_.add(seconds(total));
  rounds_.add(trace.rounds);
  metrics::database_wait.add(seconds(trace.time));
  if (status == 503) metrics::unavailable.add();
}

RouteMetrics::Statuses::Statuses(std::string labels)
    : Source("lockstep_http_requests_total", "counter", "Requests that were answered.", std::move(labels)) {}

void RouteMetrics::Statuses::add(int status) {
  for (Slot& slot : slots_) {
    int held = slot.status.load(std::memory_order_relaxed);
    const bool is_claimed = held == 0 && slot.status.compare_exchange_strong(held, status, std::memory_order_relaxed);
    if (!is_claimed && held != status) continue;
    slot.count.fetch_add(1, std::memory_order_relaxed);
    return;
  }
  others_.fetch_add(1, std::memory_order_relaxed);
}

void RouteMetrics::Statuses::write(metrics::Exposition& out, std::string_view name, std::string_view labels) const {
  const auto sample = [&](const auto& status, std::uint64_t count) {
    if (count > 0) out.sample(name, fmt::format(R"({},status="{}")", labels, status), static_cast<double>(count));
  };
  for (const Slot& slot : slots_) {
    if (const int status = slot.status; status != 0) sample(status, slot.count);
  }
  sample("other", others_);
}

}  // namespace lockstep::rest
