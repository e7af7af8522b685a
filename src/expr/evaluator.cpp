#include "expr/evaluator.h"

#include <array>

#include "expr/convert.h"
#include "expr/operators.h"
#include "expr/resolve.h"

namespace lockstep::expr {
namespace {

// The first outcome that is `decisive` settles it. Only if there is none does an error count.
template <typename Range, typename Test>
CelValue decide(bool decisive, const Range& range, Test test) {
  CelValue result = !decisive;
  for (const auto& item : range) {
    const CelValue outcome = test(item);
    if (outcome.is<bool>() && *outcome.as<bool>() == decisive) return outcome;
    if (!result.is<Fault>()) result = outcome;
  }
  return result;
}

}  // namespace

CelValue Evaluator::evaluate(const TreeNode& node) {
  budget_.spend(1);
  CelValue value = dispatch(node);
  if (auto* error = std::get_if<Fault>(&value); error && !error->at) error->at = &node;
  return value;
}

CelValue Evaluator::dispatch(const TreeNode& node) {
  if (const auto name = field_named_by(node)) {
    if (const CelValue* value = fetch(node.children[0].name, name))
      return node.kind == Kind::has ? CelValue(true) : *value;
  }
  switch (node.kind) {
    case Kind::literal:
      return from_literal(node.literal);
    case Kind::variable: {
      const CelValue* value = fetch(node.name, std::nullopt);
      return value ? *value : fault("has no value here");
    }
    case Kind::local:
      return local(node);
    case Kind::select:
    case Kind::has:
      return select(node);
    case Kind::list:
      return list(node);
    case Kind::map:
      return map(node);
    case Kind::call:
    case Kind::method:
      return call(node);
    case Kind::negative:
    case Kind::logical_not: {
      const CelValue operand = evaluate(node.children[0]);
      return operand.is<Fault>() ? operand : apply_unary(node.kind, operand, budget_);
    }
    case Kind::logical_and:
    case Kind::logical_or:
      return decide(node.kind == Kind::logical_or, node.children,
                    [this](const TreeNode& child) { return test(child); });
    case Kind::conditional: {
      const CelValue condition = test(node.children[0]);
      return condition.is<Fault>() ? condition : evaluate(node.children[*condition.as<bool>() ? 1 : 2]);
    }
    case Kind::all:
    case Kind::exists:
    case Kind::exists_one:
    case Kind::filter:
    case Kind::transform:
      return macro(node);
    default:
      return binary(node);
  }
}

// Null if the activation has no such value.
const CelValue* Evaluator::fetch(std::string_view variable, std::optional<std::string_view> field) {
  for (const Fetched& known : fetched_) {
    budget_.spend(1);
    if (known.field == field && known.variable == variable) return known.source ? &known.value : nullptr;
  }
  auto source = field ? activation_.field(variable, *field) : activation_.whole(variable);
  Fetched& added = fetched_.emplace_front(Fetched{variable, field, std::move(source)});
  if (!added.source) return nullptr;
  added.value = from_json(*added.source, budget_);
  return &added.value;
}

CelValue Evaluator::local(const TreeNode& node) {
  const Local* bound = locals_;
  while (bound->name != node.name) bound = bound->outer;
  return bound->value;
}

CelValue Evaluator::select(const TreeNode& node) {
  const CelValue owner = evaluate(node.children[0]);
  if (owner.is<Fault>()) return owner;
  const auto* members = owner.as<Map>();
  if (!members) return fault(owner.is_null() ? "is asked of null" : "is asked of a value that has no fields");
  const CelValue* key = find(members->keys, Text(node.name), budget_);
  if (node.kind == Kind::has) return key != nullptr;
  return key ? members->value_of(*key) : fault("is not a field here");
}

CelValue Evaluator::binary(const TreeNode& node) {
  const CelValue a = evaluate(node.children[0]);
  if (a.is<Fault>()) return a;
  const CelValue b = evaluate(node.children[1]);
  return b.is<Fault>() ? b : apply_binary(node.kind, a, b, budget_);
}

CelValue Evaluator::list(const TreeNode& node) {
  const std::span<CelValue> items = budget_.allocate<CelValue>(node.children.size());
  for (std::size_t i = 0; i < items.size(); ++i) {
    items[i] = evaluate(node.children[i]);
    if (items[i].is<Fault>()) return items[i];
  }
  return List{items.data(), items.size()};
}

CelValue Evaluator::map(const TreeNode& node) {
  const std::span<CelValue> items = budget_.allocate<CelValue>(node.children.size());
  const std::size_t size = items.size() / 2;
  for (std::size_t i = 0; i < size; ++i) {
    const CelValue& key = items[i] = evaluate(node.children[2 * i]);
    if (key.is<Fault>()) return key;
    if (!key.is<Text>() && !key.is<bool>() && !integer_in(key)) return fault("has a key of the wrong type");
    if (find({items.data(), i}, key, budget_)) return fault("repeats a key");
    const CelValue& value = items[size + i] = evaluate(node.children[2 * i + 1]);
    if (value.is<Fault>()) return value;
  }
  return Map{{items.data(), size}};
}

CelValue Evaluator::call(const TreeNode& node) {
  std::array<CelValue, kMostParameters> arguments;
  std::size_t count = 0;
  for (const TreeNode& child : node.children) {
    const CelValue& argument = arguments.at(count++) = evaluate(child);
    if (argument.is<Fault>()) return argument;
  }
  const Callee& callee = callees_[node.id];
  return (*callee.function)({{arguments.data(), count}, budget_, clock_, callee.pattern ? &*callee.pattern : nullptr});
}

// Gives a bool or a fault.
CelValue Evaluator::test(const TreeNode& node) {
  const CelValue value = evaluate(node);
  return value.is<bool>() || value.is<Fault>() ? value : fault("needs true or false");
}

CelValue Evaluator::macro(const TreeNode& node) {
  const CelValue range = evaluate(node.children[0]);
  if (range.is<Fault>()) return range;
  if (!range.is<List>() && !range.is<Map>()) return mismatch(range);
  const List items = range.is<List>() ? *range.as<List>() : range.as<Map>()->keys;

  Local item{node.children[1].name, nullptr, locals_};
  locals_ = &item;
  CelValue result;
  if (node.kind == Kind::all || node.kind == Kind::exists) {
    result = decide(node.kind == Kind::exists, items, [&](const CelValue& value) {
      item.value = value;
      return test(node.children[2]);
    });
  } else {
    result = node.kind == Kind::exists_one ? exists_one(node, items, item) : collect(node, items, item);
  }
  locals_ = item.outer;
  return result;
}

CelValue Evaluator::exists_one(const TreeNode& node, List items, Local& item) {
  std::size_t count = 0;
  for (const CelValue& value : items) {
    item.value = value;
    const CelValue outcome = test(node.children[2]);
    if (outcome.is<Fault>()) return outcome;
    if (*outcome.as<bool>()) ++count;
  }
  return count == 1;
}

CelValue Evaluator::collect(const TreeNode& node, List items, Local& item) {
  const bool transforms = node.kind == Kind::transform;
  const bool filters = !transforms || node.children.size() == 4;
  const std::span<CelValue> results = budget_.allocate<CelValue>(items.size);
  std::size_t count = 0;
  for (const CelValue& value : items) {
    item.value = value;
    const CelValue wanted = filters ? test(node.children[2]) : CelValue(true);
    if (wanted.is<Fault>()) return wanted;
    if (!*wanted.as<bool>()) continue;
    const CelValue& result = results[count++] = transforms ? evaluate(node.children.back()) : value;
    if (result.is<Fault>()) return result;
  }
  return List{results.data(), count};
}

}  // namespace lockstep::expr
