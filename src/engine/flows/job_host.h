#pragma once

#include <cstdint>
#include <deque>

#include "engine/records/runner.h"

namespace lockstep::engine {

// What stands behind the `ql` of one attempt of a job.
//
// A job may run for long, so each of its writes is a transaction of its own. That transaction also stores what the job
// has been answered since the last, in lockstep_job_call. If its replica is lost, the function runs again from its
// start, and is given those answers in place of the calls. So each write happens once, provided that the function makes
// the same calls when it is given the same answers.
class JobHost final : public scripts::Host {
 public:
  // All must outlive this.
  JobHost(Runner& runner, HeldTask& held, TaskTerms& terms) : runner_(runner), held_(held), terms_(terms) {}

  // Also throws TaskLost and Unavailable, which abandon the function.
  json::Value call(std::string_view object, std::string_view method, const json::Array& arguments) override;

  // `ql` has no transactions.
  void begin() override {}
  void commit() override {}
  void roll_back() override {}

  // For the commit that ends the attempt.
  static sql::Statement forget_calls(const std::string& task_id);

 private:
  std::optional<json::Value> earlier_answer();
  json::Object answer(std::string_view object, std::string_view method, const json::Array& arguments);

  Runner& runner_;
  HeldTask& held_;
  TaskTerms& terms_;
  std::int64_t ordinal_ = 0;  // Of the next row to read or to write.
  bool has_caught_up_ = false;
  std::deque<json::Value> earlier_;
  json::Array unsaved_;
  std::size_t unsaved_bytes_ = 0;
};

}  // namespace lockstep::engine
