#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "expr/tree.h"

namespace lockstep::expr {

struct Token {
  enum class Type { end, word, symbol, integer, literal };

  Type type = Type::end;
  std::string_view text;
  SourcePosition position;
  Literal literal;  // An `integer` has its magnitude here, unsigned, because its range depends on a sign before it.
};

// Cuts a source into tokens, for the parser. Throws SourceError.
class Lexer {
 public:
  explicit Lexer(std::string_view source) : rest_(source) {}  // The source must outlive this and its tokens.

  Token next();

 private:
  void skip_blanks();
  void number(Token& token);
  Literal quoted(bool raw, bool bytes);
  void escape(std::string& out, bool bytes);

  char peek(std::size_t offset = 0) const { return offset < rest_.size() ? rest_[offset] : '\0'; }
  std::size_t skip(std::size_t offset, bool (*wanted)(char)) const;  // The offset at which such characters end.
  std::string_view take(std::size_t bytes);
  std::string_view take_character();

  std::string_view rest_;
  SourcePosition position_;
};

}  // namespace lockstep::expr
