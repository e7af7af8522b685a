#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

#include <quickjs/quickjs.h>

#include "scripts/compile.h"
#include "scripts/heap.h"
#include "scripts/wire.h"

namespace lockstep::scripts {

// What the calling process has used.
std::chrono::nanoseconds cpu_time_used();

// A JavaScript world in a child, for one script at a time.
class Realm {
 public:
  // Takes the body of kAsk and gives that of kAnswer, or throws Stop.
  using Ask = std::function<std::string(std::string_view)>;

  explicit Realm(Ask ask);

  // Gives the body of kDone, or throws Stop. Either way, reset() must come before the next run.
  std::string run(std::string_view bytecode, const std::string& context, const Terms& terms);

  // As run(), for the tasks that load a runtime module.
  std::string call(const CompiledModule& module, std::string_view name, const std::string& argument,
                   const Terms& terms);

  // Does not hold this CPU time against the script that is running.
  void excuse(std::chrono::nanoseconds time) { cpu_deadline_ += time; }

  // Makes it as new.
  void reset();

 private:
  struct Natives;

  struct Rejection {
    std::size_t order;
    JSValue promise;
  };

  void build();
  void impose(const Terms& terms);
  JSValue read_bytecode(std::string_view bytecode);
  JSValue load_function_prelude();
  std::string run_to_end();
  void run_jobs();
  std::string finish();
  void check_cpu_time() const;

  // These throw Stop if QuickJS reports an exception.
  JSValue checked(JSValue value);
  std::string text_of(JSValue value);

  Ask ask_;
  Heap heap_;
  JSRuntime* runtime_ = nullptr;
  JSContext* context_ = nullptr;
  JSValue prelude_{};  // What kPrelude gives.
  JSValue start_{};
  JSValue step_{};
  JSValue finish_{};

  std::chrono::nanoseconds cpu_deadline_ = std::chrono::nanoseconds::max();
  std::unordered_map<const void*, Rejection> unhandled_;
  std::size_t rejections_ = 0;
};

}  // namespace lockstep::scripts
