#include "model/automation/hook.h"

#include <algorithm>
#include <memory>

#include "model/platform/item_type.h"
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
      .find_unsupported = find_unsupported,
      .scripts = scripts,
      .compile = compile,
  };
}

}  // namespace lockstep::model::hook_type
