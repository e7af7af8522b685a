#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "scripts/tokens.h"

namespace lockstep::scripts {

// For each module that is imported, the names that are taken from it.
using ImportedNames = std::map<std::string, std::set<std::string>, std::less<>>;

// What an ES module imports and what it declares at its top level, as far as its text shows.
class ModuleOutline {
 public:
  explicit ModuleOutline(std::string_view source);  // The source must outlive this.
  ModuleOutline(const ModuleOutline&) = delete;
  ModuleOutline& operator=(const ModuleOutline&) = delete;

  // As in source_without_namespaces().
  const ImportedNames& imports() const { return imports_; }

  // The source with each import of `* as name` made one of `{default as name}`. A namespace has only the members that
  // were declared beforehand, while the default export can be a stub that has any.
  std::string source_without_namespaces() const;

  // The modules that `code` refers to, itself or through top-level declarations. In alphabetical order.
  std::vector<std::string> modules_needed_by(std::string_view code) const;

 private:
  using Tokens = std::span<const JsToken>;

  struct NamespaceImport {
    std::string_view clause;  // `* as name`, in the source.
    std::string_view name;
  };

  void read_statement(Tokens statement);
  void read_import(Tokens statement);
  void read_variables(Tokens list);

  std::string_view source_;
  std::vector<JsToken> tokens_;
  ImportedNames imports_;
  std::vector<NamespaceImport> namespaces_;
  std::unordered_map<std::string_view, std::string_view> module_of_;  // By the name that an import binds.
  std::unordered_map<std::string_view, std::vector<Tokens>> definitions_;
};

}  // namespace lockstep::scripts
