#include "model/automation/hook.h"

#include <algorithm>
#include <memory>
#include <set>

#include <fmt/format.h>

#include "expr/check.h"
#include "expr/source_error.h"
#include "model/objects/object_logic.h"
#include "model/platform/described_types.h"
#include "model/platform/unsupported_parts.h"

namespace lockstep::model::hook_type {
namespace {

void check(const json::Value& body, Issues& issues) { compile_hook(body, issues); }

void check_with_objects(const json::Value& body, ObjectLookup find, Issues& issues) {
  const Hook hook = compile_hook(body, issues);
  for (const std::string& name : hook.objects) {
    if (const ObjectSchema* guarded = find(name)) check_condition(hook, *guarded, issues);
  }
}

// A hook that can fail a write may be there to refuse some.
void find_unsupported(std::string_view name, const json::Value& body, UnsupportedParts& parts) {
  if (source_in(body["body"], ScriptOwner::hook)) return;
  const auto is_after = [](const json::Value& event) { return event.string().starts_with("after"); };
  const bool cannot_refuse = body["onError"].string() == "log" ||
                             (body["async"].is_true() && std::ranges::all_of(body["events"].array(), is_after));
  parts.emplace_back(cannot_refuse ? Unsupported::Kind::automation : Unsupported::Kind::restriction,
                     "hook without a js body", name, "body", cannot_refuse ? "hooks" : "");
}

ScriptSources scripts(const json::Value& body) {
  const std::optional<std::string> source = source_in(body["body"], ScriptOwner::hook);
  return source ? ScriptSources{{"body.source", *source}} : ScriptSources();
}

void compile(std::string_view name, const json::Value& body, CompiledItem& item) {
  Issues issues;
  Hook hook = compile_hook(body, issues);
  UnsupportedParts parts;
  find_unsupported(name, body, parts);
  add_restrictions(parts, issues);
  item.fault = summarize(issues);

  // One that is not run and could refuse nothing is left out, as --without has agreed.
  const auto is_automation = [](const Unsupported& part) { return part.kind == Unsupported::Kind::automation; };
  if (std::ranges::none_of(parts, is_automation)) item.hook = std::make_shared<Hook>(std::move(hook));
}

// The fields that a condition asks about with has().
void find_guarded(const expr::TreeNode& node, std::set<std::string>& names) {
  if (node.kind == expr::Kind::has) names.insert(node.name);
  for (const expr::TreeNode& child : node.children) find_guarded(child, names);
}

// A hook on every object may read a field that only some have, if it asks with has() whether it is there.
void check_on_all(const Expression& condition, const std::vector<const ObjectSchema*>& objects, Issues& issues) {
  std::set<std::string> guarded;
  find_guarded(condition.tree.root(), guarded);
  std::erase_if(guarded, [&](const std::string& name) {
    return std::ranges::none_of(objects, [&](const ObjectSchema* object) { return object->find(name) != nullptr; });
  });
  for (const ObjectSchema* object : objects) {
    expr::Scope scope = write_scope(*object);
    scope.fields.insert(scope.fields.end(), guarded.begin(), guarded.end());
    try {
      expr::check(condition.tree, scope);
    } catch (const expr::SourceError& error) {
      return issues.push_back({"condition", "expression-invalid",
                               fmt::format("On '{}': {}. Test with has() for a field that only some objects have.",
                                           object->name, error.what()),
                               true});
    }
  }
}

void find_mistakes(const json::Value& body, ObjectLookup find, ObjectList all, Issues& issues) {
  Issues none;
  const Hook hook = compile_hook(body, none);
  for (const std::string& name : hook.objects) {
    if (name == "*") {
      if (hook.condition) check_on_all(*hook.condition, all(), issues);
    } else if (find(name) == nullptr) {
      issues.push_back({"object", "unknown-object", fmt::format("There is no object '{}'.", name), true});
    }
  }
}

}  // namespace

ItemType describe() {
  return {
      .name = "hook",
      .plural = "hooks",
      .label = "Hook",
      .domain = "data",
      .writes = Writes::per_environment,
      .load_order = 30,
      .is_run = true,
      .check = check,
      .check_with_objects = check_with_objects,
      .find_mistakes = find_mistakes,
      .find_unsupported = find_unsupported,
      .scripts = scripts,
      .compile = compile,
  };
}

}  // namespace lockstep::model::hook_type
