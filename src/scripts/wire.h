#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

// What the server and a child say to each other. They take turns, so a socket never holds more than one message.
namespace lockstep::scripts {

inline constexpr std::string_view kChildArgument = "--sandbox-child";
inline constexpr int kChildSocket = 0;  // The child's only descriptor.

inline constexpr std::size_t kMostBytesFromChild = std::size_t{12} << 20U;
inline constexpr std::size_t kMostNestedRuns = 16;

enum class Tag : std::uint32_t {
  // From the server.
  kRun,      // Terms, the name, the code, and `ctx` as JSON. It may come in place of an answer, and is then nested.
  kAnswer,   // {value} or {refusal, id}
  kAbandon,  // In place of an answer. The child ends that run with kStopped.
  kModule,   // The source that kNeedModule asked for.
  kProceed,  // Follows kCompiled.

  // From the child.
  kReady,       // It is confined.
  kAsk,         // {op, ...}
  kDone,        // {returned, input}, {thrown} or {refusal: id}
  kStopped,     // Why, as plain text.
  kTimedOut,    // As kStopped, for the limit of CPU time.
  kNeedModule,  // It does not have the module that kRun names.
  kCompiled,    // It has now. The server counts CPU time against the run from here on.
};

// The first two are scripts. The others load a runtime module.
enum class TaskKind : std::uint64_t { kHook, kAction, kNodeFunction, kJobFunction, kInspection };

struct Terms {
  std::chrono::nanoseconds cpu_time;
  std::uint64_t memory_bytes;
  TaskKind kind;
  std::uint32_t name_bytes;
  std::uint32_t code_bytes;
};

struct Message {
  Tag tag;
  std::string body;
};

// The bytes to send. The body is the parts, joined.
std::string frame(Tag tag, std::initializer_list<std::string_view> parts);

// Puts a message together from the pieces in which it arrives.
class Inbox {
 public:
  explicit Inbox(std::size_t most_bytes) : most_bytes_(most_bytes) {}

  // False if the message is too long or something follows it.
  [[nodiscard]] bool add(std::string_view bytes);

  // Nothing until it is whole.
  std::optional<Message> take();

 private:
  std::size_t most_bytes_;
  std::string bytes_;
};

}  // namespace lockstep::scripts
