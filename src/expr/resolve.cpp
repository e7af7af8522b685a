#include "expr/resolve.h"

#include <algorithm>
#include <stdexcept>

#include <fmt/core.h>

namespace lockstep::expr {
namespace {

const std::vector<Function>& library() {
  static const std::vector<Function> kAll = [] {
    std::vector<Function> all;
    for (const auto& part : {scalar_functions(), text_functions(), time_functions()}) {
      all.insert(all.end(), part.begin(), part.end());
    }
    return all;
  }();
  return kAll;
}

const std::string* literal_text(const TreeNode& node) {
  return node.kind == Kind::literal ? std::get_if<std::string>(&node.literal) : nullptr;
}

}  // namespace

const Function& function_for(const TreeNode& call) {
  const bool method = call.kind == Kind::method;
  const auto function = std::ranges::find_if(
      library(), [&](const Function& candidate) { return candidate.form == call.kind && candidate.name == call.name; });
  if (function == library().end()) {
    throw SourceError(call.position, fmt::format("Unknown {} '{}'", method ? "method" : "function", call.name));
  }

  const std::size_t receivers = method ? 1 : 0;
  const std::size_t given = call.children.size() - receivers;
  const std::size_t most = function->parameters.size() - receivers;
  const std::size_t least = most - function->optional;
  if (given < least || given > most) {
    const std::string count = least == most ? std::to_string(most) : fmt::format("{} or {}", least, most);
    throw SourceError(call.position, fmt::format("'{}' takes {} argument{}, not {}", call.name, count,
                                                 count == "1" ? "" : "s", given));
  }
  return *function;
}

std::optional<Pattern> pattern_for(const TreeNode& call) {
  const std::string* source = call.name == "matches" ? literal_text(call.children[1]) : nullptr;
  if (!source) return std::nullopt;
  try {
    return Pattern(*source);
  } catch (const std::invalid_argument& error) {
    throw SourceError(call.children[1].position, fmt::format("The regular expression is not valid: {}", error.what()));
  }
}

std::optional<std::string_view> field_named_by(const TreeNode& node) {
  if (node.children.empty() || node.children[0].kind != Kind::variable) return std::nullopt;
  if (node.kind == Kind::select || node.kind == Kind::has) return node.name;
  const std::string* key = node.kind == Kind::index ? literal_text(node.children[1]) : nullptr;
  if (!key) return std::nullopt;
  return *key;
}

}  // namespace lockstep::expr
