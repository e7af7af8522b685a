#include "tabular/json_scanner.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "json/parse.h"
#include "tabular/row.h"

namespace lockstep::tabular {

bool JsonScanner::is_at_end() {
  while (at_ < text_.size() && base::is_space(text_[at_])) ++at_;
  return at_ == text_.size();
}

bool JsonScanner::take(char wanted) {
  if (is_at_end() || text_[at_] != wanted) return false;
  ++at_;
  return true;
}

void JsonScanner::expect(char wanted) {
  if (!take(wanted)) fail(fmt::format("expected `{}`", wanted));
}

std::string_view JsonScanner::take_value() {
  if (is_at_end()) fail("the text ends early");
  const std::size_t start = at_;
  std::size_t depth = 0;
  while (at_ < text_.size()) {
    const char c = text_[at_];
    const bool closes = c == '}' || c == ']';
    if (depth == 0 && (closes || c == ',' || base::is_space(c))) break;
    if (c == '"') skip_string();
    ++at_;
    if (c == '{' || c == '[') ++depth;
    if (closes) --depth;
    if (depth == 0 && (closes || c == '"')) break;
  }
  if (depth > 0) JsonScanner(text_, start).fail("the value that starts here is never closed");
  if (at_ == start) fail("expected a value");
  return text_.substr(start, at_ - start);
}

void JsonScanner::take_members(base::FunctionRef<void(const std::string&, std::string_view)> visit) {
  expect('{');
  if (take('}')) return;
  do {
    const std::string_view quoted = take_value();
    const auto key = quoted.starts_with('"') && quoted.size() <= kMaxRowBytes ? json::try_parse(quoted) : std::nullopt;
    if (!key) fail("expected a key in double quotes");
    expect(':');
    visit(key->string(), take_value());
  } while (take(','));
  expect('}');
}

void JsonScanner::fail(std::string_view complaint) const {
  throw Error(errors::kInvalidJson,
              fmt::format("Malformed JSON at line {}: {}.", line_after(text_.substr(0, at_)), complaint));
}

// Moves from the opening quote to the closing one.
void JsonScanner::skip_string() {
  std::size_t at = at_ + 1;
  while (at < text_.size() && text_[at] != '"') at += text_[at] == '\\' ? 2U : 1U;
  if (at >= text_.size()) fail("a string is never closed");
  at_ = at;
}

}  // namespace lockstep::tabular
