#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "expr/source_error.h"

namespace lockstep::expr {

struct BytesLiteral {
  std::string bytes;
};

// Text is well-formed UTF-8, and a double is finite.
using Literal = std::variant<std::nullptr_t, bool, std::int64_t, std::uint64_t, double, std::string, BytesLiteral>;

// In the comments, a, b and c are a node's children, in order.
enum class Kind : std::uint8_t {
  literal,
  variable,  // name
  local,     // name, where a macro around it binds that
  select,    // a.name
  has,       // has(a.name)
  index,     // a[b]
  list,      // [a, b, …]
  map,       // {a: b, …}
  call,      // name(a, b, …)
  method,    // a.name(b, …)

  // An operator's name is its spelling.
  negative,
  logical_not,
  add,
  subtract,
  multiply,
  divide,
  remainder,
  equal,
  not_equal,
  less,
  less_or_equal,
  greater,
  greater_or_equal,
  in,
  logical_and,  // a && b && …
  logical_or,   // a || b || …
  conditional,  // a ? b : c

  // Macros: a.name(b, c, …), where b is the local that they bind.
  all,
  exists,
  exists_one,
  filter,
  transform,  // a.map(b, result) or a.map(b, condition, result)
};

struct TreeNode {
  Kind kind = Kind::literal;
  std::size_t id = 0;       // Distinct within the tree, and below its size.
  SourcePosition position;  // Of the name or the operator.
  std::string name;
  Literal literal;
  std::vector<TreeNode> children;
};

// A parsed expression, small enough to be walked recursively on a fiber.
// It never changes. Copies share their nodes, and any thread may use one.
class Tree {
 public:
  Tree(TreeNode root, std::size_t size) : root_(std::make_shared<const TreeNode>(std::move(root))), size_(size) {}

  const TreeNode& root() const { return *root_; }
  std::size_t size() const { return size_; }

 private:
  std::shared_ptr<const TreeNode> root_;
  std::size_t size_;
};

}  // namespace lockstep::expr
