#pragma once

#include <quickjs/quickjs.h>

#include "scripts/module_outline.h"

namespace lockstep::scripts {

// Answers a runtime's imports with modules whose exports are stubs. The runtime keeps a pointer to it, so must not run
// again after it is gone, until its heap is restored.
class ModuleLoader {
 public:
  // `require` is the JavaScript function that gives a stub for a module's name, or throws if it is too late for that.
  // `imports` must outlive this.
  ModuleLoader(JSRuntime* runtime, const ImportedNames& imports, JSValue require);
  ModuleLoader(const ModuleLoader&) = delete;
  ModuleLoader& operator=(const ModuleLoader&) = delete;

 private:
  // What QuickJS calls, in this order.
  static char* resolve(JSContext* context, const char* importer, const char* name, void* loader);
  static JSModuleDef* declare(JSContext* context, const char* name, void* loader);
  static int fill(JSContext* context, JSModuleDef* module);

  JSValue stub_of(JSContext* context, const char* name) const;
  const std::set<std::string>& exports_of(std::string_view name) const;

  const ImportedNames& imports_;
  JSValue require_;
};

}  // namespace lockstep::scripts
