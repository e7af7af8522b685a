#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "json/value.h"
#include "scripts/sandbox.h"
#include "scripts/task.h"

namespace lockstep::scripts {

// A script asked for what it may not have, or in a way that makes no sense. The message has the script as "it".
class Misconduct : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// What one run may ask of the server. Capabilities are enforced here, out of the script's reach.
class Services {
 public:
  Services(const SandboxTask& task, Host& host) : task_(task), host_(host) {}  // Both must outlive this.

  // Takes the body of kAsk and gives that of kAnswer. May suspend.
  // Throws Misconduct, and whatever the host throws other than a Refusal.
  std::string answer(std::string_view question);

  // The refusals that the script was given, by id.
  const std::vector<json::Object>& refusals() const { return refusals_; }

  bool in_transaction() const { return transactions_ > 0; }
  void roll_back_all();

 private:
  json::Value serve(const json::Value& question);
  json::Value call(const json::Value& question);
  void transact(std::string_view op);
  void write_log(std::string_view level, std::string_view text);
  void require(std::string_view capability) const;

  const SandboxTask& task_;
  Host& host_;
  std::vector<json::Object> refusals_;
  std::size_t transactions_ = 0;
  std::size_t log_lines_ = 0;
};

// As much of a script's text as belongs in one line of the log.
std::string_view clip(std::string_view text);

}  // namespace lockstep::scripts
