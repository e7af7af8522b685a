#pragma once

#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <vector>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "json/parse.h"
#include "json/write.h"
#include "net/loop.h"
#include "scripts/sandbox.h"

namespace lockstep::scripts {

using std::chrono::milliseconds;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

// Records what it is asked. The object `locked` refuses; for any other it answers with `on_call`, or the arguments.
class FakeHost : public Host {
 public:
  json::Value call(std::string_view object, std::string_view method, const json::Array& arguments) override {
    calls.push_back(fmt::format("{}.{}", object, method));
    if (object == "locked") throw ScriptRefusal({{"message", "No"}, {"code", "PERMISSION_DENIED"}, {"status", 403}});
    return on_call ? on_call(arguments) : arguments;
  }
  void begin() override { calls.emplace_back("begin"); }
  void commit() override { calls.emplace_back("commit"); }
  void roll_back() override { calls.emplace_back("roll back"); }

  std::function<json::Value(const json::Array&)> on_call;
  std::vector<std::string> calls;
};

// A script with every capability.
inline SandboxScript script(std::string_view source) {
  return {"test", std::string(source), {"api.read", "api.write", "api.transaction", "crypto.uuid", "log"}};
}

inline std::string describe(const Outcome& outcome) {
  if (const auto* crashed = std::get_if<Crashed>(&outcome)) return "crashed: " + crashed->reason;
  if (const auto* thrown = std::get_if<Thrown>(&outcome)) {
    return (thrown->from_host ? "refused: " : "thrown: ") + json::to_string(thrown->error);
  }
  const auto& value = std::get<Returned>(outcome).value;
  return value ? json::to_string(*value) : "undefined";
}

inline std::string read_file(const std::filesystem::path& path) {
  std::string text;
  std::ifstream file(path);
  std::getline(file, text, '\xFF');
  return text;
}

// The children of a process.
inline std::vector<pid_t> children_of(pid_t parent = getpid()) {
  std::vector<pid_t> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    if (read_file(entry.path() / "status").find(fmt::format("\nPPid:\t{}\n", parent)) != std::string::npos) {
      found.push_back(std::stoi(entry.path().filename()));
    }
  }
  return found;
}

class SandboxTest : public testing::Test {
 protected:
  Outcome outcome_of(const SandboxScript& what, std::string_view context = "{}", ScriptKind kind = ScriptKind::kHook) {
    Outcome outcome;
    loop.run([&] { outcome = sandbox.run(what, json::parse(context).object(), kind, host); });
    return outcome;
  }

  std::string run(std::string_view source) { return describe(outcome_of(script(source))); }

  FakeHost host;
  Sandbox sandbox;
  net::Loop loop;
};

}  // namespace lockstep::scripts
