#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "api/limits.h"
#include "base/log_fields.h"
#include "engine/engine_options.h"
#include "http/limits.h"
#include "replica/node_config.h"
#include "store/driver.h"

namespace lockstep::app {

struct ServeOptions {
  std::string host = "127.0.0.1";
  std::uint16_t port = 3000;
  std::string database = "file:lockstep.db";
  std::string bus;  // Empty for the store's default.
  std::string data_directory = "lockstep-data";
  std::string artifact;
  std::vector<std::string> origins;
  bool force = false;

  std::string admin_email;
  std::string admin_password;
  replica::NodeConfig config;

  std::size_t threads = 1;
  std::size_t cached_sessions = 10'000;
  engine::EngineOptions engine;
  log::Level log_level = log::Level::info;
  log::Format log_format = log::Format::text;
  std::string metrics_token;
  std::chrono::milliseconds drain_delay{0};
  std::chrono::milliseconds drain_time{30'000};
  store::DriverOptions store;
  http::ServerLimits http;
  api::Limits api;
};

struct CheckOptions {
  std::string program;  // As it was called.
  std::string artifact;
  std::vector<std::string> without;
  bool as_json = false;
};

// Reads the command line and the LOCKSTEP_ variables, and gives what runs the command and returns the exit status.
// Throws std::invalid_argument with one line for the operator.
std::function<int()> parse_command_line(int argc, const char* const* argv);

}  // namespace lockstep::app
