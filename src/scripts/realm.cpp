#include "scripts/realm.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <ctime>
#include <utility>

#include <sys/random.h>

#include "scripts/function_prelude.h"
#include "scripts/module_loader.h"
#include "scripts/prelude.h"

// Values are freed only where a script could otherwise pile them up. The rest go when the heap is restored.
namespace lockstep::scripts {
namespace {

constexpr std::size_t kScriptStackBytes = std::size_t{2} << 20U;

// JSON.stringify escapes a surrogate only if it has no partner, as when a string is cut inside an emoji. UTF-8 has no
// place for those.
std::string without_lone_surrogates(std::string json) {
  for (std::size_t at = json.find('\\'); at != std::string::npos; at = json.find('\\', at + 2)) {
    if (json.compare(at, 3, "\\ud") == 0) json.replace(at + 2, 4, "fffd");
  }
  return json;
}

// The part of kFunctionPrelude that starts a task.
const char* starter_of(TaskKind kind) {
  if (kind == TaskKind::kInspection) return "inspect";
  return kind == TaskKind::kJobFunction ? "callForJob" : "callForNode";
}

}  // namespace

std::chrono::nanoseconds cpu_time_used() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

// What QuickJS calls.
struct Realm::Natives {
  static Realm& realm_of(JSContext* context) { return *static_cast<Realm*>(JS_GetContextOpaque(context)); }

  static JSValue ask(JSContext* context, JSValue, int, JSValue* arguments) {
    Realm& realm = realm_of(context);
    realm.check_cpu_time();
    const std::string answer = realm.ask_(without_lone_surrogates(realm.text_of(arguments[0])));
    // The script must not go on without knowing what the host did.
    return realm.checked(JS_ParseJSON(context, answer.c_str(), answer.size(), "answer"));
  }

  static JSValue stop(JSContext* context, JSValue, int, JSValue* arguments) {
    throw Stop{realm_of(context).text_of(arguments[0])};
  }

  static JSValue random(JSContext* context, JSValue, int, JSValue*) {
    static std::array<std::uint64_t, 32> words;
    static std::size_t left = 0;
    if (left == 0) {
      if (getrandom(words.data(), sizeof words, 0) != sizeof words) throw Stop{"the system gave no random bytes"};
      left = words.size();
    }
    return JS_NewFloat64(context, static_cast<double>(words[--left] >> 11U) * 0x1p-53);
  }

  static int interrupt(JSRuntime*, void* realm) {
    static_cast<Realm*>(realm)->check_cpu_time();
    return 0;
  }

  // Told of each rejection that has no handler yet, and again if it gets one.
  static void track_rejection(JSContext* context, JSValue promise, JSValue, int is_handled, void*) {
    Realm& realm = realm_of(context);
    const void* key = JS_VALUE_GET_PTR(promise);
    if (is_handled == 0) {
      realm.unhandled_.emplace(key, Rejection{realm.rejections_++, JS_DupValue(context, promise)});
    } else if (realm.unhandled_.erase(key) > 0) {
      JS_FreeValue(context, promise);
    }
  }
};

Realm::Realm(Ask ask) : ask_(std::move(ask)) {
  heap_.snapshot([this] { build(); });
}

void Realm::build() {
  runtime_ = heap_.new_runtime();
  JS_SetMaxStackSize(runtime_, kScriptStackBytes);
  JS_SetInterruptHandler(runtime_, Natives::interrupt, this);
  JS_SetHostPromiseRejectionTracker(runtime_, Natives::track_rejection, nullptr);
  context_ = JS_NewContext(runtime_);
  JS_SetContextOpaque(context_, this);

  const JSValue prelude = checked(JS_Eval(context_, kPrelude.data(), kPrelude.size(), "prelude", JS_EVAL_TYPE_GLOBAL));
  std::array natives{JS_NewCFunction(context_, Natives::ask, "ask", 1),
                     JS_NewCFunction(context_, Natives::stop, "stop", 1),
                     JS_NewCFunction(context_, Natives::random, "random", 0)};
  prelude_ = checked(JS_Call(context_, prelude, JS_UNDEFINED, natives.size(), natives.data()));
  start_ = JS_GetPropertyStr(context_, prelude_, "start");
  step_ = JS_GetPropertyStr(context_, prelude_, "step");
  finish_ = JS_GetPropertyStr(context_, prelude_, "finish");
}

std::string Realm::run(std::string_view bytecode, const std::string& context, const Terms& terms) {
  impose(terms);
  std::array arguments{checked(JS_EvalFunction(context_, read_bytecode(bytecode))),
                       checked(JS_ParseJSON(context_, context.c_str(), context.size(), "ctx")),
                       JS_NewUint32(context_, terms.kind == TaskKind::kAction ? 1 : 0)};
  checked(JS_Call(context_, start_, JS_UNDEFINED, arguments.size(), arguments.data()));
  return run_to_end();
}

std::string Realm::call(const CompiledModule& module, std::string_view name, const std::string& argument,
                        const Terms& terms) {
  impose(terms);
  const JSValue parts = load_function_prelude();
  const auto part = [&](const char* key) { return JS_GetPropertyStr(context_, parts, key); };
  checked(JS_Call(context_, part("prepare"), JS_UNDEFINED, 0, nullptr));
  const ModuleLoader loader(runtime_, module.imports, part("require"));
  const JSValue program = read_bytecode(module.bytecode);
  if (JS_ResolveModule(context_, program) < 0) checked(JS_EXCEPTION);

  // The context keeps a module, so its definition outlasts the value that evaluating consumes.
  auto* definition = static_cast<JSModuleDef*>(JS_VALUE_GET_PTR(program));
  std::array arguments{checked(JS_EvalFunction(context_, program)),
                       checked(JS_GetModuleNamespace(context_, definition)),
                       checked(JS_NewStringLen(context_, name.data(), name.size())),
                       checked(JS_ParseJSON(context_, argument.c_str(), argument.size(), "argument"))};
  checked(JS_Call(context_, part(starter_of(terms.kind)), JS_UNDEFINED, arguments.size(), arguments.data()));
  return run_to_end();
}

void Realm::impose(const Terms& terms) {
  heap_.set_limit(terms.memory_bytes);
  cpu_deadline_ = cpu_time_used() + terms.cpu_time;
  JS_UpdateStackTop(runtime_);
}

JSValue Realm::read_bytecode(std::string_view bytecode) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(bytecode.data());
  return checked(JS_ReadObject(context_, bytes, bytecode.size(), JS_READ_OBJ_BYTECODE));
}

// It is not in the snapshot, because every script pays to restore what is.
JSValue Realm::load_function_prelude() {
  static const std::string kBytecode = compile_expression(kFunctionPrelude);
  const JSValue function = checked(JS_EvalFunction(context_, read_bytecode(kBytecode)));
  return checked(JS_Call(context_, function, JS_UNDEFINED, 1, &prelude_));
}

std::string Realm::run_to_end() {
  do {
    run_jobs();
  } while (JS_ToBool(context_, checked(JS_Call(context_, step_, JS_UNDEFINED, 0, nullptr))) != 0);
  return finish();
}

void Realm::run_jobs() {
  JSContext* context = nullptr;
  while (const int status = JS_ExecutePendingJob(runtime_, &context)) {
    if (status < 0) checked(JS_EXCEPTION);
  }
}

std::string Realm::finish() {
  const auto first = std::ranges::min_element(unhandled_, {}, [](const auto& entry) { return entry.second.order; });
  const int count = first == unhandled_.end() ? 0 : 1;
  JSValue reason = count == 0 ? JS_UNDEFINED : JS_PromiseResult(context_, first->second.promise);
  return without_lone_surrogates(text_of(checked(JS_Call(context_, finish_, JS_UNDEFINED, count, &reason))));
}

void Realm::reset() {
  unhandled_ = {};
  heap_.restore();
}

void Realm::check_cpu_time() const {
  if (cpu_time_used() > cpu_deadline_) throw Stop{.reason = "it passed its limit of CPU time", .is_timeout = true};
}

JSValue Realm::checked(JSValue value) {
  if (JS_IsException(value) != 0) throw Stop{"it failed with " + text_of(JS_GetException(context_))};
  return value;
}

std::string Realm::text_of(JSValue value) {
  std::size_t size = 0;
  const char* bytes = JS_ToCStringLen(context_, &size, value);
  if (bytes == nullptr) throw Stop{"it gave a value that has no text"};
  if (size > kMostBytesFromChild) throw Stop{"it gave a value that is too large"};
  std::string text(bytes, size);
  JS_FreeCString(context_, bytes);
  return text;
}

}  // namespace lockstep::scripts
