// The program of a child. It leaves only through _exit(), as nothing of the server's must run in it.

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <limits>
#include <memory>

#include <fmt/core.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/text.h"
#include "scripts/compile.h"
#include "scripts/confine.h"
#include "scripts/realm.h"
#include "scripts/sandbox.h"
#include "scripts/wire.h"

namespace lockstep::scripts {
namespace {

constexpr std::size_t kCacheBytes = std::size_t{4} << 20U;
constexpr std::size_t kModuleCacheBytes = std::size_t{16} << 20U;

void send(Tag tag, std::string_view body) {
  const std::string bytes = frame(tag, {body});
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t sent = write(kChildSocket, rest.data(), rest.size());
    if (sent < 0 && errno != EINTR) _exit(EXIT_FAILURE);
    if (sent > 0) rest.remove_prefix(static_cast<std::size_t>(sent));
  }
}

Message receive() {
  static std::array<char, std::size_t{64} << 10U> buffer;
  Inbox inbox(std::numeric_limits<std::size_t>::max());
  for (;;) {
    const ssize_t count = read(kChildSocket, buffer.data(), buffer.size());
    if (count == 0) _exit(EXIT_SUCCESS);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0 || !inbox.add({buffer.data(), static_cast<std::size_t>(count)})) _exit(EXIT_FAILURE);
    if (auto message = inbox.take()) return std::move(*message);
  }
}

class ScriptServer {
 public:
  // Takes the body of kRun and sends the outcome.
  void run(std::string_view order, std::size_t depth) {
    Terms terms{};
    std::memcpy(&terms, order.data(), sizeof terms);
    const std::string_view name = order.substr(sizeof terms, terms.name_bytes);
    const std::string_view code = order.substr(sizeof terms + name.size(), terms.code_bytes);
    const std::string context(order.substr(sizeof terms + name.size() + code.size()));
    const bool is_script = terms.kind == TaskKind::kHook || terms.kind == TaskKind::kAction;

    Realm& realm = realm_at(depth);
    try {
      send(Tag::kDone, is_script ? realm.run(bytecode_of(code), context, terms)
                                 : realm.call(*module_of(code), name, context, terms));
    } catch (const Stop& stop) {
      send(stop.is_timeout ? Tag::kTimedOut : Tag::kStopped,
           std::string_view(stop.reason).substr(0, kMostBytesFromChild));
    }
    realm.reset();  // Last, so that the server does not wait for it.
  }

  Realm& realm_at(std::size_t depth) {
    std::unique_ptr<Realm>& realm = realms_.at(depth);
    if (!realm) {
      realm = std::make_unique<Realm>([this, depth](std::string_view question) { return ask(question, depth); });
    }
    return *realm;
  }

 private:
  std::string ask(std::string_view question, std::size_t depth) {
    send(Tag::kAsk, question);
    for (;;) {
      Message message = receive();
      if (message.tag == Tag::kAnswer) return std::move(message.body);
      if (message.tag != Tag::kRun) throw Stop{"it was abandoned"};
      const auto before = cpu_time_used();
      run(message.body, depth + 1);
      realm_at(depth).excuse(cpu_time_used() - before);
    }
  }

  // Valid until the next call. A realm is done with it before its script starts.
  std::string_view bytecode_of(std::string_view source) {
    if (const auto known = cache_.find(source); known != cache_.end()) return known->second;
    auto compiled = compile(source);
    if (const auto* error = std::get_if<SyntaxError>(&compiled)) {
      throw Stop{fmt::format("it has a syntax error at line {}: {}", error->line, error->message)};
    }
    auto& bytecode = std::get<std::string>(compiled);
    if (cached_bytes_ > kCacheBytes) {
      cache_.clear();
      cached_bytes_ = 0;
    }
    cached_bytes_ += source.size() + bytecode.size();
    return cache_.emplace(source, std::move(bytecode)).first->second;
  }

  // Asks the server for one that is not here. It is shared because a nested run may empty the cache.
  std::shared_ptr<const CompiledModule> module_of(std::string_view key) {
    if (const auto known = modules_.find(key); known != modules_.end()) return known->second;
    send(Tag::kNeedModule, {});
    auto compiled = compile_module(receive().body);
    if (const auto* error = std::get_if<SyntaxError>(&compiled)) {
      throw Stop{fmt::format("its runtime module has a syntax error at line {}: {}", error->line, error->message)};
    }
    auto module = std::make_shared<const CompiledModule>(std::get<CompiledModule>(std::move(compiled)));
    if (module_bytes_ > kModuleCacheBytes) {
      modules_.clear();
      module_bytes_ = 0;
    }
    module_bytes_ += module->bytecode.size();
    modules_.emplace(key, module);
    send(Tag::kCompiled, {});
    receive();  // kProceed
    return module;
  }

  std::array<std::unique_ptr<Realm>, kMostNestedRuns> realms_;
  base::StringMap<std::string> cache_;
  std::size_t cached_bytes_ = 0;
  base::StringMap<std::shared_ptr<const CompiledModule>> modules_;
  std::size_t module_bytes_ = 0;
};

}  // namespace

void serve_if_child(int argc, const char* const* argv) {
  if (argc != 2 || argv[1] != kChildArgument) return;
  prctl(PR_SET_NAME, "lockstep-js");
  // Local time is UTC on every replica, and needs no file.
  setenv("TZ", "UTC0", 1);  // NOLINT(concurrency-mt-unsafe): there is one thread.
  tzset();
  if (!confine(kChildSocket)) _exit(EXIT_FAILURE);

  ScriptServer runner;
  runner.realm_at(0);
  send(Tag::kReady, {});
  for (;;) runner.run(receive().body, 0);
}

}  // namespace lockstep::scripts
