#include "expr/lexer.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "base/text.h"
#include "intl/utf8.h"

namespace lockstep::expr {
namespace {

bool is_word(char c) { return base::is_alphanumeric(c) || c == '_'; }
bool is_hex(char c) { return base::is_digit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F'); }
bool is_quote(char c) { return c == '\'' || c == '"'; }

template <typename Number, typename... Radix>
std::optional<Number> read(std::string_view digits, Radix... radix) {
  Number number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number, radix...);
  return error == std::errc() && end == digits.end() ? std::optional(number) : std::nullopt;
}

}  // namespace

Token Lexer::next() {
  skip_blanks();
  Token token{.position = position_};
  if (rest_.empty()) return token;

  const std::string_view start = rest_;
  const std::size_t word = skip(0, is_word);
  const std::string prefix = word <= 2 ? base::lower(rest_.substr(0, word)) : "";
  if (base::is_digit(peek()) || (peek() == '.' && base::is_digit(peek(1)))) {
    number(token);
  } else if (is_quote(peek(word)) && (word == 0 || prefix == "r" || prefix == "b" || prefix == "br")) {
    take(word);
    token.type = Token::Type::literal;
    token.literal = quoted(prefix.ends_with('r'), prefix.starts_with('b'));
  } else if (word > 0) {
    token.type = Token::Type::word;
    take(word);
  } else if (base::has_word("== != <= >= && ||", rest_.substr(0, 2))) {
    token.type = Token::Type::symbol;
    take(2);
  } else {
    // The parser refuses those that the grammar lacks.
    token.type = Token::Type::symbol;
    take_character();
  }
  token.text = start.substr(0, start.size() - rest_.size());
  return token;
}

void Lexer::skip_blanks() {
  take(skip(0, base::is_space));
  while (rest_.starts_with("//")) {
    take(rest_.find('\n'));
    take(skip(0, base::is_space));
  }
}

void Lexer::number(Token& token) {
  const bool hex = peek() == '0' && (peek(1) == 'x' || peek(1) == 'X') && is_hex(peek(2));
  if (hex) take(2);
  const std::size_t whole = skip(0, hex ? is_hex : base::is_digit);
  std::size_t end = whole;
  if (!hex && peek(end) == '.' && base::is_digit(peek(end + 1))) end = skip(end + 1, base::is_digit);
  if (!hex && (peek(end) == 'e' || peek(end) == 'E')) {
    const std::size_t exponent = end + (peek(end + 1) == '+' || peek(end + 1) == '-' ? 2 : 1);
    if (base::is_digit(peek(exponent))) end = skip(exponent, base::is_digit);
  }

  const auto in_range = [&](const auto& value) {
    if (!value) throw SourceError(token.position, "The number is out of range");
    return *value;
  };
  token.type = Token::Type::literal;
  if (end > whole) {
    token.literal = in_range(read<double>(take(end)));
    return;
  }
  token.literal = in_range(read<std::uint64_t>(take(end), hex ? 16 : 10));
  if (peek() == 'u' || peek() == 'U') {
    take(1);
  } else {
    token.type = Token::Type::integer;
  }
}

Literal Lexer::quoted(bool raw, bool bytes) {
  const SourcePosition start = position_;
  const bool triple = peek(1) == peek() && peek(2) == peek();
  const std::string_view quote = take(triple ? 3 : 1);
  std::string text;
  while (!rest_.starts_with(quote)) {
    if (rest_.empty() || (!triple && (peek() == '\n' || peek() == '\r'))) {
      throw SourceError(start, "The string is not closed");
    }
    if (peek() == '\\' && !raw) {
      escape(text, bytes);
    } else {
      text += take_character();
    }
  }
  take(quote.size());
  if (bytes) return BytesLiteral{std::move(text)};
  return text;
}

void Lexer::escape(std::string& out, bool bytes) {
  constexpr std::string_view kLetters = "abfnrtv\\?\"'`";
  constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\\?\"'`";
  const char letter = peek(1);
  if (const std::size_t found = kLetters.find(letter); found != std::string_view::npos) {
    out += kMeanings[found];
    take(2);
    return;
  }

  const bool octal = letter >= '0' && letter <= '3';
  const bool unicode = !bytes && (letter == 'u' || letter == 'U');
  const std::size_t first = octal ? 1 : 2;
  const std::size_t digits = octal ? 3 : !unicode ? 2 : letter == 'u' ? 4 : 8;
  std::optional<std::uint32_t> code;
  if ((octal || unicode || letter == 'x' || letter == 'X') && first + digits <= rest_.size()) {
    code = read<std::uint32_t>(rest_.substr(first, digits), octal ? 8 : 16);
  }
  if (!code || *code > 0x10FFFF || (*code >= 0xD800 && *code <= 0xDFFF)) {
    throw SourceError(position_, "The escape is not valid; a backslash is written as two");
  }
  take(first + digits);
  if (bytes) {
    out += static_cast<char>(*code);
  } else {
    intl::append_character(out, static_cast<intl::Code>(*code));
  }
}

std::size_t Lexer::skip(std::size_t offset, bool (*wanted)(char)) const {
  while (wanted(peek(offset))) ++offset;
  return offset;
}

std::string_view Lexer::take(std::size_t bytes) {
  const std::string_view taken = rest_.substr(0, bytes);
  rest_.remove_prefix(taken.size());
  std::string_view line = taken;
  if (const std::size_t last = taken.rfind('\n'); last != std::string_view::npos) {
    position_ = {position_.line + static_cast<int>(std::ranges::count(taken, '\n')), 1};
    line.remove_prefix(last + 1);
  }
  position_.column += static_cast<int>(base::count_characters(line));
  return taken;
}

std::string_view Lexer::take_character() {
  const std::size_t length = base::utf8_sequence_length(rest_);
  if (length == 0) throw SourceError(position_, "The text is not UTF-8");
  return take(length);
}

}  // namespace lockstep::expr
