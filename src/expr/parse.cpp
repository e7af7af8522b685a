#include "expr/parse.h"

#include <algorithm>
#include <limits>

#include <fmt/core.h>

#include "base/text.h"
#include "expr/lexer.h"

namespace lockstep::expr {
namespace {

struct Infix {
  std::string_view spelling;
  Kind kind;
  int precedence;
};

constexpr Infix kInfixes[] = {
    {"||", Kind::logical_or, 1}, {"&&", Kind::logical_and, 2},
    {"==", Kind::equal, 3},      {"!=", Kind::not_equal, 3},
    {"<", Kind::less, 3},        {"<=", Kind::less_or_equal, 3},
    {">", Kind::greater, 3},     {">=", Kind::greater_or_equal, 3},
    {"in", Kind::in, 3},         {"+", Kind::add, 4},
    {"-", Kind::subtract, 4},    {"*", Kind::multiply, 5},
    {"/", Kind::divide, 5},      {"%", Kind::remainder, 5},
};

constexpr std::pair<std::string_view, Kind> kMacros[] = {
    {"all", Kind::all},       {"exists", Kind::exists}, {"exists_one", Kind::exists_one},
    {"filter", Kind::filter}, {"map", Kind::transform},
};

class ExpressionParser {
 public:
  ExpressionParser(std::string_view source, Syntax syntax) : lexer_(source), syntax_(syntax) { advance(); }

  Tree tree() {
    TreeNode root = expression();
    if (token_.type != Token::Type::end) unexpected("an operator");
    return {std::move(root), nodes_};
  }

 private:
  TreeNode expression() {
    descend();
    TreeNode node = infixes(1);
    if (at("?")) {
      node = make(Kind::conditional, advance(), std::move(node));
      node.children.push_back(infixes(1));
      expect(":");
      node.children.push_back(expression());
    }
    --depth_;
    return node;
  }

  // Operands joined by operators that bind at least this tightly.
  TreeNode infixes(int precedence) {
    TreeNode node = prefixed();
    while (true) {
      const auto infix = std::ranges::find(kInfixes, token_.text, &Infix::spelling);
      if (infix == std::end(kInfixes) || infix->precedence < precedence) return node;
      const Token sign = advance();
      const bool continues = node.kind == infix->kind && (sign.text == "&&" || sign.text == "||");
      if (!continues) node = make(infix->kind, sign, std::move(node));
      node.children.push_back(infixes(infix->precedence + 1));
    }
  }

  TreeNode prefixed() {
    if (!at("!") && !at("-")) return suffixed(primary());
    const Token sign = advance();
    const bool minus = sign.text == "-";
    if (minus && (token_.type == Token::Type::integer || std::holds_alternative<double>(token_.literal))) {
      return suffixed(literal(sign.position, true));
    }
    descend();
    TreeNode node = make(minus ? Kind::negative : Kind::logical_not, sign, prefixed());
    --depth_;
    return node;
  }

  TreeNode suffixed(TreeNode node) {
    while (true) {
      if (at("[")) {
        node = make(Kind::index, advance(), std::move(node));
        node.children.push_back(expression());
        expect("]");
      } else if (accept(".")) {
        if (token_.type != Token::Type::word) unexpected("a name");
        node = make(Kind::select, advance(), std::move(node));
        if (accept("(")) method(node);
      } else {
        return node;
      }
    }
  }

  void method(TreeNode& node) {
    const auto macro = std::ranges::find(kMacros, node.name, &std::pair<std::string_view, Kind>::first);
    node.kind = macro == std::end(kMacros) ? Kind::method : macro->second;
    if (node.kind == Kind::method) return arguments(node);

    if (!at_name()) unexpected("a name for each item");
    locals_.push_back(token_.text);
    node.children.push_back(make(Kind::local, advance()));
    expect(",");
    node.children.push_back(expression());
    if (node.kind == Kind::transform && accept(",")) node.children.push_back(expression());
    expect(")");
    locals_.pop_back();
  }

  TreeNode primary() {
    if (token_.type == Token::Type::integer || token_.type == Token::Type::literal) return literal(token_.position);
    if (at("true") || at("false") || at("null")) {
      if (!at("null")) token_.literal = at("true");
      return literal(token_.position);
    }
    if (at("[")) return collection(Kind::list, "]");
    if (at("{")) return collection(Kind::map, "}");
    if (accept("(")) {
      TreeNode node = expression();
      expect(")");
      return node;
    }

    const bool outermost = accept(".");
    if (!at_name()) unexpected("a value");
    const Token name = advance();
    if (!accept("("))
      return make(!outermost && base::contains(locals_, name.text) ? Kind::local : Kind::variable, name);
    if (name.text == "has") {
      TreeNode node = expression();
      if (node.kind != Kind::select) throw SourceError(name.position, "'has' needs a field, as in has(record.name)");
      node.kind = Kind::has;
      expect(")");
      return node;
    }
    TreeNode node = make(Kind::call, name);
    arguments(node);
    return node;
  }

  TreeNode literal(SourcePosition position, bool negative = false) {
    TreeNode node = make(Kind::literal, {.position = position});
    node.literal = std::move(token_.literal);
    if (token_.type == Token::Type::integer) {
      const std::uint64_t magnitude = std::get<std::uint64_t>(node.literal);
      const std::uint64_t largest = std::uint64_t{std::numeric_limits<std::int64_t>::max()} + (negative ? 1 : 0);
      if (magnitude > largest) throw SourceError(position, "The number is out of range");
      node.literal = static_cast<std::int64_t>(negative ? 0 - magnitude : magnitude);
    } else if (negative) {
      node.literal = -std::get<double>(node.literal);
    }
    advance();
    return node;
  }

  TreeNode collection(Kind kind, std::string_view closing) {
    TreeNode node = make(kind, advance());
    for (std::size_t entries = 1; !at(closing); ++entries) {
      limit(entries, kMaxEntries, "entries");
      node.children.push_back(expression());
      if (kind == Kind::map) {
        expect(":");
        node.children.push_back(expression());
      }
      if (!accept(",")) break;
    }
    expect(closing);
    return node;
  }

  void arguments(TreeNode& node) {
    if (accept(")")) return;
    std::size_t count = 0;
    do {
      limit(++count, kMaxArguments, "arguments");
      node.children.push_back(expression());
    } while (accept(","));
    expect(")");
  }

  TreeNode make(Kind kind, const Token& token) {
    limit(nodes_ + 1, kMaxNodes, "nodes");
    return {.kind = kind, .id = nodes_++, .position = token.position, .name = std::string(token.text)};
  }

  TreeNode make(Kind kind, const Token& token, TreeNode first) {
    TreeNode node = make(kind, token);
    node.children.push_back(std::move(first));
    return node;
  }

  void descend() { limit(++depth_, kMaxDepth, "levels of nesting"); }

  void limit(std::size_t count, std::size_t most, std::string_view what) const {
    if (count <= most) return;
    throw SourceError(token_.position, fmt::format("The expression exceeds the limit of {} {}", most, what));
  }

  // Gives the token that it leaves.
  Token advance() {
    Token left = std::exchange(token_, lexer_.next());
    if (syntax_ == Syntax::policy && at("=")) token_.text = "==";
    if (syntax_ == Syntax::policy && base::equals_ignoring_case(token_.text, "in")) token_.text = "in";
    return left;
  }

  bool at(std::string_view text) const { return token_.text == text; }
  bool at_name() const {
    return token_.type == Token::Type::word && !base::has_word("true false null in", token_.text);
  }

  bool accept(std::string_view text) {
    if (!at(text)) return false;
    advance();
    return true;
  }

  void expect(std::string_view text) {
    if (!accept(text)) unexpected(fmt::format("'{}'", text));
  }

  [[noreturn]] void unexpected(std::string_view wanted) const {
    std::string found = fmt::format("'{}'", base::printable(token_.text));
    if (token_.text.ends_with('\'') || token_.text.ends_with('"')) found = "a string";
    if (token_.type == Token::Type::end) found = "the end";
    throw SourceError(token_.position, fmt::format("Expected {} but found {}", wanted, found));
  }

  Lexer lexer_;
  Syntax syntax_;
  Token token_;
  std::vector<std::string_view> locals_;
  std::size_t nodes_ = 0;
  std::size_t depth_ = 0;
};

}  // namespace

Tree parse(std::string_view source, Syntax syntax) {
  if (source.size() > kMaxSourceBytes) {
    throw SourceError({}, fmt::format("The expression exceeds the limit of {} bytes", kMaxSourceBytes));
  }
  return ExpressionParser(source, syntax).tree();
}

}  // namespace lockstep::expr
