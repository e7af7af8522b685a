#include "scripts/compile.h"

#include <algorithm>
#include <cstdint>

#include <fmt/core.h>
#include <quickjs/quickjs.h>

#include "scripts/heap.h"

namespace lockstep::scripts {
namespace {

constexpr std::size_t kParserStackBytes = std::size_t{192} << 10U;
constexpr std::size_t kParserHeapBytes = std::size_t{32} << 20U;
constexpr std::size_t kModuleParserStackBytes = std::size_t{1} << 20U;
constexpr std::size_t kModuleParserHeapBytes = std::size_t{256} << 20U;

constexpr const char* kTooLargeToCompile = "the source takes too much memory to compile";

// A context with no more than the parser needs.
JSContext* new_parser(Heap& heap, std::size_t heap_bytes, std::size_t stack_bytes) {
  heap.set_limit(heap_bytes);
  JSRuntime* runtime = heap.new_runtime();
  JS_SetMaxStackSize(runtime, stack_bytes);
  JSContext* context = JS_NewContextRaw(runtime);
  JS_AddIntrinsicBaseObjects(context);
  JS_AddIntrinsicEval(context);
  JS_AddIntrinsicRegExpCompiler(context);
  return context;
}

// QuickJS wants to find each imported module as it compiles, but looks at their exports only when it runs.
JSModuleDef* empty_module(JSContext* context, const char* name, void*) {
  return JS_NewCModule(context, name, [](JSContext*, JSModuleDef*) { return 0; });
}

// Nothing, with an exception pending, if `program` is one or cannot be written.
std::optional<std::string> serialize(JSContext* context, JSValue program) {
  if (JS_IsException(program) != 0) return std::nullopt;
  std::size_t size = 0;
  const std::uint8_t* bytecode = JS_WriteObject(context, &size, program, JS_WRITE_OBJ_BYTECODE);
  if (bytecode == nullptr) return std::nullopt;
  return std::string(reinterpret_cast<const char*>(bytecode), size);
}

JSValue parse(JSContext* context, const std::string& program) {
  return JS_Eval(context, program.c_str(), program.size(), "script", JS_EVAL_TYPE_GLOBAL | JS_EVAL_FLAG_COMPILE_ONLY);
}

SyntaxError pending_error(JSContext* context, std::string_view source) {
  const JSValue error = JS_GetException(context);
  const char* message = JS_ToCString(context, JS_GetPropertyStr(context, error, "message"));
  std::int32_t line = 0;
  JS_ToInt32(context, &line, JS_GetPropertyStr(context, error, "lineNumber"));
  // What is left open is noticed on the wrapper's last line.
  const int last_line = static_cast<int>(std::ranges::count(source, '\n')) + 1;
  return {message ? message : "invalid syntax", std::clamp(line, 1, last_line)};
}

}  // namespace

std::variant<std::string, SyntaxError> compile(std::string_view source) {
  if (source.size() > kMostSourceBytes) {
    return SyntaxError{fmt::format("the source is longer than {} bytes", kMostSourceBytes)};
  }
  try {
    Heap heap;
    JSContext* context = new_parser(heap, kParserHeapBytes, kParserStackBytes);

    // Only `,` or `}` can follow a method, and neither can follow a declaration. So a source that closes its function
    // early fails as one or the other.
    if (JS_IsException(parse(context, fmt::format("async function body(ctx) {{{}\n}}", source))) != 0) {
      return pending_error(context, source);
    }
    const JSValue program = parse(context, fmt::format("({{async body(ctx) {{{}\n}}}}).body", source));
    if (auto bytecode = serialize(context, program)) return std::move(*bytecode);
    return pending_error(context, source);
  } catch (const Stop&) {
    return SyntaxError{kTooLargeToCompile};
  }
}

std::string compile_expression(std::string_view source) {
  Heap heap;
  JSContext* context = new_parser(heap, kParserHeapBytes, kParserStackBytes);
  return serialize(context, parse(context, std::string(source))).value();
}

std::variant<CompiledModule, SyntaxError> compile_module(std::string_view source) {
  const ModuleOutline outline(source);
  const std::string text = outline.source_without_namespaces();
  try {
    Heap heap;
    JSContext* context = new_parser(heap, kModuleParserHeapBytes, kModuleParserStackBytes);
    JS_SetModuleLoaderFunc(JS_GetRuntime(context), nullptr, empty_module, nullptr);
    const JSValue module =
        JS_Eval(context, text.c_str(), text.size(), "runtime module", JS_EVAL_TYPE_MODULE | JS_EVAL_FLAG_COMPILE_ONLY);
    if (auto bytecode = serialize(context, module)) return CompiledModule{std::move(*bytecode), outline.imports()};
    return pending_error(context, source);
  } catch (const Stop&) {
    return SyntaxError{kTooLargeToCompile};
  }
}

std::optional<SyntaxError> check_syntax(std::string_view source) {
  const auto compiled = compile(source);
  if (const auto* error = std::get_if<SyntaxError>(&compiled)) return *error;
  return std::nullopt;
}

}  // namespace lockstep::scripts
