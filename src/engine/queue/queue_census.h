#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/instruments.h"
#include "engine/queue/task_queue.h"

namespace lockstep::engine {

// Counts the tasks of the whole cluster for /metrics, about once a second, and less often where that takes long.
class QueueCensus {
 public:
  // `queue` must outlive this.
  QueueCensus(TaskQueue& queue, const std::vector<std::string>& kinds);

 private:
  struct KindGauges {
    explicit KindGauges(const std::string& kind);

    metrics::Gauge due;
    metrics::Gauge scheduled;
    metrics::Gauge running;
    metrics::Gauge dead;
    metrics::Gauge age;
  };

  void count();
  void replan_if_outgrown();

  TaskQueue& queue_;
  std::map<std::string, KindGauges> gauges_;
  net::Deadline next_count_;
  std::optional<net::PeriodicTask> counter_;
};

}  // namespace lockstep::engine
