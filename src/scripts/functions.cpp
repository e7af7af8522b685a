// Turns a call or an inspection of a runtime module's functions into a task for the sandbox.

#include <stdexcept>

#include "base/text.h"
#include "scripts/module_outline.h"
#include "scripts/sandbox.h"
#include "scripts/services.h"
#include "scripts/task.h"

namespace lockstep::scripts {
namespace {

// It holds the loaded module, and for a job the whole artifact.
constexpr std::size_t kFunctionMemoryBytes = std::size_t{128} << 20U;

constexpr std::chrono::seconds kInspectionCpuTime{5};
constexpr std::chrono::seconds kInspectionClock{30};

SandboxTask task_for(TaskKind kind, const RuntimeModule& module, std::string_view name,
                     std::chrono::milliseconds cpu_time) {
  static const std::vector<std::string> kLogOnly{"log"};
  static const std::vector<std::string> kWithData{"log", "api.read", "api.write"};
  return {.kind = kind,
          .name = name,
          .code = module.key,
          .module_source = module.source,
          .capabilities = kind == TaskKind::kJobFunction ? kWithData : kLogOnly,
          .cpu_time = cpu_time,
          .memory_bytes = kFunctionMemoryBytes};
}

// For a task whose capabilities let nothing through to its host.
class UnreachableHost final : public Host {
 public:
  json::Value call(std::string_view, std::string_view, const json::Array&) override { fail(); }
  void begin() override { fail(); }
  void commit() override { fail(); }
  void roll_back() override { fail(); }

 private:
  [[noreturn]] static void fail() { throw std::logic_error("a task with no access to data reached its host"); }
};

// `found` is one element of what inspect() in kFunctionPrelude gives.
FunctionReport report_on(const std::string& name, const json::Value& found, const ModuleOutline& outline) {
  if (found.is_null()) return {name, false, {}};
  if (found["module"].is_string()) return {name, true, {found["module"].string()}};
  return {name, true, outline.modules_needed_by(found["code"].string())};
}

}  // namespace

Outcome Sandbox::call(const FunctionRun& run, const json::Object& argument, Host& host) {
  const TaskKind kind = run.caller == FunctionCaller::job ? TaskKind::kJobFunction : TaskKind::kNodeFunction;
  return perform(task_for(kind, run.module, run.name, run.cpu_time), run.clock, argument, host);
}

std::variant<std::vector<FunctionReport>, Crashed> inspect_functions(Sandbox& sandbox, const RuntimeModule& module,
                                                                     const std::vector<std::string>& names) {
  UnreachableHost host;
  const Outcome outcome = sandbox.perform(task_for(TaskKind::kInspection, module, "runtime module", kInspectionCpuTime),
                                          kInspectionClock, {{"names", json::array_of(names)}}, host);
  if (const auto* crashed = std::get_if<Crashed>(&outcome)) return *crashed;
  if (const auto* thrown = std::get_if<Thrown>(&outcome)) {
    return Crashed{base::printable(clip(thrown->error["message"].string()))};
  }
  const json::Value found = std::get<Returned>(outcome).value.value_or(nullptr);
  if (found.array().size() != names.size()) return Crashed{"it did not let its functions be listed"};

  const ModuleOutline outline(module.source);
  std::vector<FunctionReport> reports;
  reports.reserve(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) reports.push_back(report_on(names[i], found.array()[i], outline));
  return reports;
}

}  // namespace lockstep::scripts
