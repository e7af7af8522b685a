#include "scripts/run.h"

#include <cstdint>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "json/write.h"
#include "scripts/outcome.h"
#include "scripts/wire.h"

namespace lockstep::scripts {
namespace {

using std::chrono::milliseconds;

// A child stops a script by itself, except inside those built-ins that never call the interrupt handler. It gets this
// much longer to do so, and to compile the script.
constexpr milliseconds kCpuGrace{100};
constexpr milliseconds kAbandonTime{2000};
constexpr milliseconds kModuleCompileTime{10'000};

constexpr const char* kLate = "it passed its limit on the clock";

// The clock ran out while the host was at work.
class HostTooLate : public std::exception {};

}  // namespace

Run::Run(const Seat& seat, const SandboxTask& task, Host& host)
    : seat_(seat), task_(task), services_(task, host), cpu_left_(task.cpu_time + kCpuGrace) {}

Run::~Run() {
  if (in_child_) seat_.lease.child().kill();
}

Outcome Run::perform(const json::Object& context) {
  if (seat_.depth >= kMostNestedRuns) return Crashed{"it is nested too deeply in other scripts"};
  if (net::Clock::now() >= seat_.deadline) return Crashed{.reason = kLate, .is_timeout = true};
  if (task_.module_source.size() > kMostModuleBytes) {
    return Crashed{fmt::format("its runtime module is larger than {} MiB", kMostModuleBytes >> 20U)};
  }

  seat_.lease.resume();
  Outcome outcome = converse(context);
  seat_.lease.pause();
  if (services_.in_transaction()) {
    services_.roll_back_all();
    if (!std::holds_alternative<Crashed>(outcome)) return Crashed{"it left a transaction open"};
  }
  return outcome;
}

Outcome Run::converse(const json::Object& context) {
  try {
    Message message = exchange(order(context), seat_.deadline);
    if (message.tag == Tag::kNeedModule) message = supply_module();
    while (message.tag == Tag::kAsk) message = exchange(frame(Tag::kAnswer, {answer(message.body)}), seat_.deadline);
    if (message.tag == Tag::kDone) return read_outcome(message.body, context["input"], services_.refusals());
    if (message.tag == Tag::kStopped || message.tag == Tag::kTimedOut) {
      return Crashed{.reason = base::printable(clip(message.body)), .is_timeout = message.tag == Tag::kTimedOut};
    }
    return Crashed{"its process broke the protocol"};
  } catch (const HostTooLate&) {
    return Crashed{.reason = kLate, .is_timeout = true};
  } catch (const ChildTimedOut& loss) {
    return Crashed{.reason = loss.what(), .is_timeout = true};
  } catch (const ChildLost& loss) {
    return Crashed{loss.what()};
  } catch (const Misconduct& misconduct) {
    return Crashed{misconduct.what()};
  }
}

std::string Run::order(const json::Object& context) const {
  const Terms terms{task_.cpu_time, task_.memory_bytes, task_.kind, static_cast<std::uint32_t>(task_.name.size()),
                    static_cast<std::uint32_t>(task_.code.size())};
  return frame(
      Tag::kRun,
      {{reinterpret_cast<const char*>(&terms), sizeof terms}, task_.name, task_.code, json::to_string(context)});
}

// Compiling has CPU time of its own, so that a function fares the same whether or not its child had the module.
Message Run::supply_module() {
  const std::chrono::nanoseconds for_function = std::exchange(cpu_left_, kModuleCompileTime);
  Message message = exchange(frame(Tag::kModule, {task_.module_source}), seat_.deadline);
  cpu_left_ = for_function;
  if (message.tag != Tag::kCompiled) return message;
  return exchange(frame(Tag::kProceed, {}), seat_.deadline);
}

std::string Run::answer(std::string_view question) {
  try {
    seat_.lease.pause();
    std::string answer = services_.answer(question);
    if (net::Clock::now() >= seat_.deadline) throw HostTooLate();
    seat_.lease.resume();
    return answer;
  } catch (...) {
    abandon();
    throw;
  }
}

Message Run::exchange(std::string_view frame, net::Deadline deadline) {
  Child& child = seat_.lease.child();
  in_child_ = true;
  child.send(frame, deadline);
  Message message = child.receive(deadline, cpu_left_);
  in_child_ = message.tag != Tag::kDone && message.tag != Tag::kStopped && message.tag != Tag::kTimedOut;
  return message;
}

// Spares the child, in which outer runs may be waiting. If it does not comply, the destructor kills it.
void Run::abandon() {
  try {
    exchange(frame(Tag::kAbandon, {}), net::after(kAbandonTime));
  } catch (const ChildLost&) {
    in_child_ = false;
  }
}

}  // namespace lockstep::scripts
