#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/instruments.h"
#include "store/trace.h"

namespace lockstep::rest {

// What the requests of one route cost. The labels are the route's own method and pattern, so users cannot add series.
class RouteMetrics {
 public:
  RouteMetrics(std::string_view method, std::string_view pattern);

  void add(int status, net::Clock::duration total, const store::Trace& trace);

 private:
  // A counter for each status that has been seen.
  class Statuses : public metrics::Source {
   public:
    explicit Statuses(std::string labels);

    void add(int status);

   private:
    struct Slot {
      std::atomic<int> status = 0;  // Zero while it is free.
      std::atomic<std::uint64_t> count = 0;
    };

    void write(metrics::Exposition& out, std::string_view name, std::string_view labels) const override;

    std::array<Slot, 24> slots_;
    std::atomic<std::uint64_t> others_ = 0;  // A script may answer with any status.
  };

  explicit RouteMetrics(const std::string& labels);

  Statuses statuses_;
  metrics::Timer duration_;
  metrics::Histogram rounds_;
};

}  // namespace lockstep::rest
