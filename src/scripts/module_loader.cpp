#include "scripts/module_loader.h"

namespace lockstep::scripts {

ModuleLoader::ModuleLoader(JSRuntime* runtime, const ImportedNames& imports, JSValue require)
    : imports_(imports), require_(require) {
  JS_SetRuntimeOpaque(runtime, this);
  JS_SetModuleLoaderFunc(runtime, resolve, declare, this);
}

// An `import()` after loading is refused here, because declare() is not called for a module that is there already.
char* ModuleLoader::resolve(JSContext* context, const char*, const char* name, void* loader) {
  if (JS_IsException(static_cast<ModuleLoader*>(loader)->stub_of(context, name)) != 0) return nullptr;
  return js_strdup(context, name);
}

JSModuleDef* ModuleLoader::declare(JSContext* context, const char* name, void* loader) {
  JSModuleDef* module = JS_NewCModule(context, name, fill);
  for (const std::string& each : static_cast<ModuleLoader*>(loader)->exports_of(name)) {
    JS_AddModuleExport(context, module, each.c_str());
  }
  return module;
}

int ModuleLoader::fill(JSContext* context, JSModuleDef* module) {
  const auto& loader = *static_cast<ModuleLoader*>(JS_GetRuntimeOpaque(JS_GetRuntime(context)));
  const char* name = JS_AtomToCString(context, JS_GetModuleName(context, module));
  for (const std::string& each : loader.exports_of(name)) {
    const JSValue stub = loader.stub_of(context, name);
    if (JS_IsException(stub) != 0) return -1;
    JS_SetModuleExport(context, module, each.c_str(), stub);
  }
  return 0;
}

JSValue ModuleLoader::stub_of(JSContext* context, const char* name) const {
  JSValue argument = JS_NewString(context, name);
  const JSValue stub = JS_Call(context, require_, JS_UNDEFINED, 1, &argument);
  JS_FreeValue(context, argument);
  return stub;
}

const std::set<std::string>& ModuleLoader::exports_of(std::string_view name) const {
  static const std::set<std::string> kOnlyDefault{"default"};
  const auto found = imports_.find(name);
  return found == imports_.end() ? kOnlyDefault : found->second;
}

}  // namespace lockstep::scripts
