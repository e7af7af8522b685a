// Only a parser can be sure whether `/` divides or starts a regular expression. This goes by the token before it, which
// errs only for such oddities as dividing an object literal.

#include "scripts/tokens.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace lockstep::scripts {
namespace {

// Every byte of a character beyond ASCII counts as a letter.
bool is_word_byte(char c) {
  return base::is_alphanumeric(c) || c == '_' || c == '$' || c == '#' || static_cast<unsigned char>(c) >= 0x80;
}

class JsLexer {
 public:
  explicit JsLexer(std::string_view source) : rest_(source) {}

  std::vector<JsToken> read_all() {
    for (skip_blanks(); !rest_.empty(); skip_blanks()) read_token();
    return std::move(tokens_);
  }

 private:
  using Kind = JsToken::Kind;
  enum class Bracket { plain, condition, substitution };

  void skip_blanks() {
    while (!rest_.empty()) {
      std::size_t length = 1;
      if (rest_.starts_with("//")) {
        length = rest_.find('\n');
      } else if (rest_.starts_with("/*")) {
        length = std::min(rest_.find("*/", 2), rest_.size()) + 2;
      } else if (!base::is_space(rest_.front())) {
        return;
      }
      const std::string_view blank = rest_.substr(0, length);
      if (blank.find('\n') != std::string_view::npos) starts_line_ = true;
      rest_.remove_prefix(blank.size());
    }
  }

  void read_token() {
    const char first = rest_.front();
    if (is_word_byte(first)) {
      read_word();
    } else if (first == '"' || first == '\'') {
      take(Kind::string, quoted_length());
    } else if (first == '/' && expects_value_) {
      take(Kind::literal, pattern_length());
    } else if (first == '`') {
      read_template();
    } else if (first == '(' || first == '[' || first == '{') {
      open_bracket();
    } else if (first == ')' || first == ']' || first == '}') {
      close_bracket();
    } else if (rest_.starts_with("++") || rest_.starts_with("--")) {
      take(Kind::mark, 2);
    } else {
      take(Kind::mark, rest_.starts_with("...") ? 3 : 1);
      expects_value_ = true;
    }
  }

  void read_word() {
    const bool is_property = last_text() == ".";
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(rest_, is_word_byte) - rest_.begin());
    take(base::is_digit(rest_.front()) ? Kind::literal : Kind::word, length);
    expects_value_ =
        !is_property &&
        base::has_word("await case delete do else in instanceof of return throw typeof void yield", last_text());
  }

  // From a backtick, or from the brace that ends a substitution.
  void read_template() {
    std::size_t at = 1;
    while (at < rest_.size() && rest_[at] != '`' && rest_.substr(at, 2) != "${") at += step_at(at);
    const bool substitutes = at < rest_.size() && rest_[at] == '$';
    take(Kind::literal, at + (substitutes ? 2 : 1));
    if (substitutes) open_.push_back(Bracket::substitution);
    expects_value_ = substitutes;
  }

  void open_bracket() {
    const Bracket bracket = base::has_word("for if while", last_text()) ? Bracket::condition : Bracket::plain;
    take(Kind::mark, 1);
    open_.push_back(bracket);
    expects_value_ = true;
  }

  void close_bracket() {
    const Bracket bracket = open_.empty() ? Bracket::plain : open_.back();
    if (!open_.empty()) open_.pop_back();
    if (bracket == Bracket::substitution) return read_template();
    take(Kind::mark, 1);
    expects_value_ = bracket == Bracket::condition || last_text() == "}";
  }

  // This and pattern_length() stop at the end of the line, so that a wrong guess about `/` spoils no more than that.
  std::size_t quoted_length() const {
    std::size_t at = 1;
    while (is_on_line(at) && rest_[at] != rest_.front()) at += step_at(at);
    return at + 1;
  }

  std::size_t pattern_length() const {
    std::size_t at = 1;
    for (bool in_class = false; is_on_line(at) && (in_class || rest_[at] != '/'); at += step_at(at)) {
      if (rest_[at] == '[' || rest_[at] == ']') in_class = rest_[at] == '[';
    }
    if (!is_on_line(at)) return at;
    ++at;
    while (at < rest_.size() && base::is_lower(rest_[at])) ++at;  // Its flags.
    return at;
  }

  bool is_on_line(std::size_t at) const { return at < rest_.size() && rest_[at] != '\n'; }
  std::size_t step_at(std::size_t at) const { return rest_[at] == '\\' ? 2 : 1; }
  std::string_view last_text() const { return tokens_.empty() ? ";" : tokens_.back().text; }

  void take(Kind kind, std::size_t length) {
    const std::string_view text = rest_.substr(0, length);
    tokens_.push_back({text, static_cast<std::uint32_t>(open_.size()), kind, std::exchange(starts_line_, false)});
    rest_.remove_prefix(text.size());
    expects_value_ = false;
  }

  std::string_view rest_;
  std::vector<JsToken> tokens_;
  std::vector<Bracket> open_;
  bool starts_line_ = true;
  bool expects_value_ = true;
};

}  // namespace

std::vector<JsToken> tokenize(std::string_view source) { return JsLexer(source).read_all(); }

}  // namespace lockstep::scripts
