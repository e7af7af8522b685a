// Scopes are not tracked, so a local variable counts as the top-level name that it hides. That is rare in an app's
// module, because the bundler renames such variables.

#include "scripts/module_outline.h"

#include <algorithm>
#include <unordered_set>

#include "base/text.h"

namespace lockstep::scripts {
namespace {

using JsTokens = std::span<const JsToken>;

// Empty outside the range, which includes one before the first.
std::string_view text_at(JsTokens tokens, std::size_t at) { return at < tokens.size() ? tokens[at].text : ""; }

bool is_string_at(JsTokens tokens, std::size_t at) {
  return at < tokens.size() && tokens[at].kind == JsToken::Kind::string && tokens[at].text.size() >= 2;
}

// A word, or what a string holds.
std::string_view name_at(JsTokens tokens, std::size_t at) {
  const std::string_view text = text_at(tokens, at);
  return is_string_at(tokens, at) ? text.substr(1, text.size() - 2) : text;
}

// Whether it is a word, other than the name of a property as in `a.name` and `{name: 1}`.
bool is_variable_at(JsTokens tokens, std::size_t at) {
  if (tokens[at].kind != JsToken::Kind::word) return false;
  const std::string_view before = text_at(tokens, at - 1);
  return before != "." && !((before == "{" || before == ",") && text_at(tokens, at + 1) == ":");
}

// Whether `require("name")` or `import("name")` starts here. The bundler spells the first `__require`.
bool loads_module_at(JsTokens tokens, std::size_t at) {
  return text_at(tokens, at + 1) == "(" && is_string_at(tokens, at + 2) &&
         base::has_word("import require __require", tokens[at].text);
}

JsTokens without_modifiers(JsTokens statement) {
  for (const std::string_view modifier : {"export", "default", "async"}) {
    if (text_at(statement, 0) == modifier) statement = statement.subspan(1);
  }
  return statement;
}

bool is_function_or_class(JsTokens statement) {
  return text_at(statement, 0) == "function" || text_at(statement, 0) == "class";
}

// Whether JavaScript would put a semicolon between the two.
bool implies_semicolon(const JsToken& last, const JsToken& next) {
  if (!next.starts_line || next.kind != JsToken::Kind::word || next.depth > 0) return false;
  constexpr std::string_view kJoiners = "as extends from in instanceof";
  if (base::has_word(kJoiners, next.text) || base::has_word(kJoiners, last.text)) return false;
  if (last.kind == JsToken::Kind::mark) return base::has_word(") ] } ++ --", last.text);
  return !base::has_word("await const export import let new typeof var", last.text);
}

// The first top-level statement. There must be a token.
JsTokens first_statement(JsTokens tokens) {
  const bool ends_with_brace = is_function_or_class(without_modifiers(tokens));
  for (std::size_t count = 1; count < tokens.size(); ++count) {
    const JsToken& last = tokens[count - 1];
    if (last.depth > 0) continue;
    if (last.text == ";" || (ends_with_brace ? last.text == "}" : implies_semicolon(last, tokens[count]))) {
      return tokens.first(count);
    }
  }
  return tokens;
}

// How many tokens come before the first top-level `mark`.
std::size_t count_before(JsTokens tokens, std::string_view mark) {
  const auto is_mark = [&](const JsToken& token) { return token.depth == 0 && token.text == mark; };
  return static_cast<std::size_t>(std::ranges::find_if(tokens, is_mark) - tokens.begin());
}

}  // namespace

ModuleOutline::ModuleOutline(std::string_view source) : source_(source), tokens_(tokenize(source)) {
  for (Tokens rest = tokens_; !rest.empty();) {
    const Tokens statement = first_statement(rest);
    read_statement(statement);
    rest = rest.subspan(statement.size());
  }
}

void ModuleOutline::read_statement(Tokens statement) {
  const std::string_view first = text_at(statement, 0);
  const std::string_view second = text_at(statement, 1);
  if ((first == "import" && second != "(" && second != ".") || (first == "export" && second == "{")) {
    return read_import(statement);
  }
  const Tokens declaration = without_modifiers(statement);
  if (declaration.empty()) return;
  if (is_function_or_class(declaration)) {
    definitions_[text_at(declaration, text_at(declaration, 1) == "*" ? 2 : 1)].push_back(declaration);
  } else if (base::has_word("const let var", declaration.front().text)) {
    read_variables(declaration.subspan(1));
  } else if (second == "=") {
    definitions_[first].push_back(statement);
  }
}

// Takes `export {…} from` as well, which imports names and binds none.
void ModuleOutline::read_import(Tokens statement) {
  std::size_t from = 1;
  while (from < statement.size() && (statement[from].text != "from" || !is_string_at(statement, from + 1))) ++from;
  if (from >= statement.size()) return;
  const std::string_view module = name_at(statement, from + 1);
  std::set<std::string>& names = imports_[std::string(module)];

  for (std::size_t at = 1; at < from; ++at) {
    const JsToken& token = statement[at];
    if (token.kind == JsToken::Kind::mark && token.text != "*") continue;
    names.emplace(token.depth > 0 ? name_at(statement, at) : "default");
    if (at + 2 < from && statement[at + 1].text == "as") at += 2;
    const std::string_view bound = statement[at].text;
    if (statement.front().text == "import") module_of_.emplace(bound, module);
    if (token.text == "*") namespaces_.push_back({{token.text.begin(), bound.end()}, bound});
  }
}

// Reads `a = 1, {b, c} = d`.
void ModuleOutline::read_variables(Tokens list) {
  while (!list.empty()) {
    const Tokens variable = list.first(count_before(list, ","));
    const Tokens pattern = variable.first(count_before(variable, "="));
    for (std::size_t at = 0; at < pattern.size(); ++at) {
      if (is_variable_at(pattern, at)) definitions_[pattern[at].text].push_back(variable.subspan(pattern.size()));
    }
    list = list.subspan(std::min(variable.size() + 1, list.size()));
  }
}

std::string ModuleOutline::source_without_namespaces() const {
  std::string result;
  const char* copied = source_.begin();
  for (const NamespaceImport& each : namespaces_) {
    result.append(copied, each.clause.begin()).append("{default as ").append(each.name).append("}");
    copied = each.clause.end();
  }
  return result.append(copied, source_.end());
}

std::vector<std::string> ModuleOutline::modules_needed_by(std::string_view code) const {
  const std::vector<JsToken> own = tokenize(code);
  std::vector<Tokens> unread{Tokens(own)};
  std::unordered_set<std::string_view> names_seen;
  std::unordered_set<const JsToken*> definitions_seen;  // The names of one pattern share theirs.
  std::set<std::string_view> modules;

  while (!unread.empty()) {
    const Tokens tokens = unread.back();
    unread.pop_back();
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      if (!is_variable_at(tokens, at)) continue;
      if (loads_module_at(tokens, at)) modules.insert(name_at(tokens, at + 2));
      const std::string_view name = tokens[at].text;
      if (!names_seen.insert(name).second) continue;
      if (const auto imported = module_of_.find(name); imported != module_of_.end()) modules.insert(imported->second);
      const auto defined = definitions_.find(name);
      if (defined == definitions_.end()) continue;
      for (const Tokens definition : defined->second) {
        if (!definition.empty() && definitions_seen.insert(definition.data()).second) unread.push_back(definition);
      }
    }
  }
  return {modules.begin(), modules.end()};
}

}  // namespace lockstep::scripts
