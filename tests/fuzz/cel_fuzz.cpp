// The input is a CEL expression, which is tried as a formula and as a policy.

#include <cmath>
#include <set>

#include "base/text.h"
#include "expr/check.h"
#include "expr/parse.h"
#include "expr/program.h"
#include "expr/reduce.h"
#include "fuzz/fuzz.h"
#include "json/parse.h"
#include "json/write.h"

namespace lockstep::fuzz {
namespace {

const json::Object& variables() {
  static const json::Value kVariables = json::parse(R"({
    "record": {"n": 7, "half": 0.5, "huge": 1e400, "none": null, "s": "aé😀z", "yes": true, "day": "2024-01-31",
               "at": "9999-12-31T21:30:05.123Z", "tags": ["a", "b"], "extra": {"n": [1], "m": null}},
    "current_user": {"id": "u1", "organization_id": null, "positions": ["agent", "lead"]}})");
  return kVariables.object();
}

// `previous` is in scope and has no value, as on an insert.
expr::Scope scope() {
  expr::Scope names{.variables = {"record", "previous", "current_user"}};
  for (const json::Member& field : variables()["record"].object()) names.fields.push_back(field.key);
  return names;
}

// Holds an evaluation to what the check said that it can read.
class Watched final : public expr::Activation {
 public:
  explicit Watched(const expr::Reads& reads) : reads_(reads) {}

  std::optional<json::Value> field(std::string_view variable, std::string_view name) const override {
    note(variable, "." + std::string(name));
    require(variable != "record" || base::contains(reads_.record, name), "the check lists each field that is read");
    return copy(variables()[variable].object().find(name));
  }

  std::optional<json::Value> whole(std::string_view variable) const override {
    note(variable, "");
    const json::Value* value = variables().find(variable);
    require(variable != "record" || reads_.record.size() == value->object().size(), "a whole record is all its fields");
    return copy(value);
  }

 private:
  static std::optional<json::Value> copy(const json::Value* value) {
    if (!value) return std::nullopt;
    return *value;
  }

  void note(std::string_view variable, const std::string& member) const {
    require(base::contains(reads_.variables, variable), "the check lists each variable that is read");
    require(asked_.insert(std::string(variable) + member).second, "a value is asked for at most once");
  }

  const expr::Reads& reads_;
  mutable std::set<std::string> asked_;
};

void check_ids(const expr::TreeNode& node, std::vector<bool>& is_taken) {
  require(node.id < is_taken.size() && !is_taken[node.id], "ids are distinct and below the size of the tree");
  is_taken[node.id] = true;
  for (const expr::TreeNode& child : node.children) check_ids(child, is_taken);
}

// Null if the check refuses the tree or the evaluation fails.
json::Value evaluate(const expr::Tree& tree) {
  static const expr::Scope kScope = scope();
  static const expr::Clock kClock{base::parse_instant("2024-03-01T21:30:00Z").value(),
                                  intl::Zone::named("Asia/Tokyo").value(), intl::Zone::named};
  const auto reads = unless_refused<expr::SourceError>([&] { return expr::check(tree, kScope); });
  if (!reads) return {};
  const expr::Result result = expr::Program(tree).evaluate(Watched(*reads), kClock);
  require(!result.failure || (result.value.is_null() && !result.failure->cause.empty()), "a failure has only a cause");
  require(json::parse(json::to_string(result.value)) == result.value, "a result is JSON");
  return result.value;
}

// What a filter decides, if it names no column.
std::optional<bool> verdict_of(const json::Value& filter) {
  if (filter.object().empty()) return true;
  const json::Member& only = *filter.object().begin();
  if (only.key == "$not") {
    const auto inner = verdict_of(only.value);
    return inner ? std::optional(!*inner) : std::nullopt;
  }
  if (only.key != "$and" && only.key != "$or") return std::nullopt;
  bool verdict = only.key == "$and";
  for (const json::Value& part : only.value.array()) {
    const auto inner = verdict_of(part);
    if (!inner) return std::nullopt;
    verdict = only.key == "$and" ? verdict && *inner : verdict || *inner;
  }
  return verdict;
}

// A filter holds a double as its shortest decimal, which past 2^53 may be another integer.
bool has_wide_double(const expr::TreeNode& node) {
  const auto* number = std::get_if<double>(&node.literal);
  return (number != nullptr && std::abs(*number) > 0x1p53) || std::ranges::any_of(node.children, has_wide_double);
}

void run(std::string_view source) {
  for (const expr::Syntax syntax : {expr::Syntax::standard, expr::Syntax::policy}) {
    const auto tree = unless_refused<expr::SourceError>([&] { return expr::parse(source, syntax); });
    if (!tree) continue;
    require(tree->size() <= expr::kMaxNodes, "a tree is within the limit");
    std::vector<bool> is_taken(tree->size());
    check_ids(tree->root(), is_taken);

    const json::Value value = evaluate(*tree);
    const auto filter = expr::reduce(*tree, variables()["current_user"].object());
    if (!filter) continue;
    require(filter->is_object() && json::is_storable(*filter), "a store can take a policy's filter");
    const auto verdict = verdict_of(*filter);
    if (!verdict || !value.is_bool() || has_wide_double(tree->root())) continue;
    require(*verdict == value.is_true(), "reducing and evaluating decide alike");
  }
}

}  // namespace
}  // namespace lockstep::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  lockstep::fuzz::run(lockstep::fuzz::text_of(data, size));
  return 0;
}
