#include "scripts/run.h"

#include <cstdint>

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

constexpr const char* kLate = "it passed its limit on the clock";

milliseconds cpu_limit(const SandboxScript& script, ScriptKind kind) {
  return script.cpu_time.value_or(milliseconds(kind == ScriptKind::kHook ? 250 : 5000));
}

}  // namespace

Run::Run(const Seat& seat, const SandboxScript& script, ScriptKind kind, Host& host)
    : seat_(seat),
      script_(script),
      kind_(kind),
      services_(script, host),
      cpu_left_(cpu_limit(script, kind) + kCpuGrace) {}

Run::~Run() {
  if (in_child_) seat_.lease.child().kill();
}

Outcome Run::perform(const json::Object& context) {
  if (seat_.depth >= kMostNestedRuns) return Crashed{"it is nested too deeply in other scripts"};
  if (net::Clock::now() >= seat_.deadline) return Crashed{kLate};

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
    while (message.tag == Tag::kAsk) message = exchange(frame(Tag::kAnswer, {answer(message.body)}), seat_.deadline);
    if (message.tag == Tag::kDone) return read_outcome(message.body, context["input"], services_.refusals());
    if (message.tag == Tag::kStopped) return Crashed{base::printable(clip(message.body))};
    return Crashed{"its process broke the protocol"};
  } catch (const ChildLost& loss) {
    return Crashed{loss.what()};
  } catch (const Misconduct& misconduct) {
    return Crashed{misconduct.what()};
  }
}

std::string Run::order(const json::Object& context) const {
  const Terms terms{cpu_limit(script_, kind_), script_.memory_bytes, static_cast<std::uint32_t>(script_.source.size()),
                    kind_ == ScriptKind::kAction ? 1U : 0U};
  return frame(Tag::kRun,
               {{reinterpret_cast<const char*>(&terms), sizeof terms}, script_.source, json::to_string(context)});
}

std::string Run::answer(std::string_view question) {
  try {
    seat_.lease.pause();
    std::string answer = services_.answer(question);
    if (net::Clock::now() >= seat_.deadline) throw Misconduct(kLate);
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
  in_child_ = message.tag != Tag::kDone && message.tag != Tag::kStopped;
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
