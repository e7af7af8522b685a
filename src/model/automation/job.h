#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "model/automation/schedule.h"

namespace lockstep::model {

// A function of an app that runs on a schedule.
struct ScheduledJob {
  std::string name;
  std::string function;
  Schedule schedule;
  RetryPolicy retry;
  std::chrono::milliseconds timeout{30'000};
  bool is_enabled = true;
};

// Null, after adding issues.
std::shared_ptr<const ScheduledJob> compile_job(const json::Value& body, Issues& issues);

}  // namespace lockstep::model
