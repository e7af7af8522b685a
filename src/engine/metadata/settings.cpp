#include "engine/metadata/settings.h"

#include <fmt/core.h>

#include "api/refusal.h"
#include "engine/accounts/user_table.h"
#include "engine/metadata/metadata_errors.h"
#include "engine/metadata/setting_table.h"
#include "json/write.h"

namespace lockstep::engine {
namespace {

using model::SettingKey;
using model::SettingLevel;
using model::SettingNamespace;
using Cascade = std::vector<SettingLevel>;

// The level in force comes first, and the default last.
Cascade cascade_of(const View& view, const SettingNamespace& space, const SettingKey& key) {
  Cascade cascade;
  for (const model::SettingValues* values : {&view.config().settings, &view.catalog().switches().settings}) {
    std::ranges::copy(values->levels(space.name, key.name), std::back_inserter(cascade));
  }
  cascade.push_back({"default", json::text_or_null(key.fallback)});
  return cascade;
}

json::Object describe(const Cascade& cascade) {
  json::Array chain;
  for (const SettingLevel& level : cascade)
    chain.emplace_back(json::Object{{"scope", level.scope}, {"value", level.value}});
  chain.front().edit_object().set("effective", true);
  return {{"value", cascade.front().value},
          {"source", cascade.front().scope},
          {"locked", cascade.front().is_locked},
          {"cascadeChain", chain}};
}

json::Object manifest_of(const SettingNamespace& space) {
  json::Array specifiers;
  for (const SettingKey& key : space.keys) {
    json::Object specifier{{"key", key.name},
                           {"label", key.label},
                           {"type", key.options.empty() ? "text" : "select"},
                           {"default", json::text_or_null(key.fallback)}};
    json::Array options;
    for (const std::string_view option : base::split(key.options, '|'))
      options.emplace_back(json::Object{{"value", option}, {"label", option}});
    if (!key.options.empty()) specifier.set("options", std::move(options));
    specifiers.emplace_back(std::move(specifier));
  }
  return {{"namespace", space.name},
          {"version", 1},
          {"label", space.label},
          {"scope", space.scope},
          {"readPermission", space.read_permission()},
          {"writePermission", space.write_permission()},
          {"specifiers", specifiers}};
}

enum class SettingsUse { read, write };

const SettingNamespace& open_namespace(const View& view, std::string_view name, SettingsUse use) {
  admitted_caller(view);
  const SettingNamespace* space = model::find_setting_namespace(name);
  if (space == nullptr) throw Error(errors::kUnknownNamespace, fmt::format("There are no settings called '{}'.", name));
  caller_with(view, use == SettingsUse::write ? space->write_permission() : space->read_permission(),
              errors::kSettingsForbidden);
  return *space;
}

void check_values(const View& view, const SettingNamespace& space, const json::Object& values) {
  json::Array faults;
  std::vector<std::string> messages;
  for (const auto& [name, value] : values) {
    const SettingKey* key = space.find(name);
    if (key == nullptr) {
      throw api::Refusal(errors::kUnknownKey,
                         fmt::format("'{}' is not a key of '{}' in this version of Lockstep.", name, space.name),
                         {{"key", name}});
    }
    if (const SettingLevel first = cascade_of(view, space, *key).front(); first.is_locked) {
      const std::string cause = first.scope == "env" ? space.variable_of(*key) : "a locked row of sys_setting";
      throw api::Refusal(errors::kSettingsLocked, fmt::format("'{}' is fixed by {}.", name, cause), {{"key", name}});
    }
    const std::string_view code = value.is_null() ? "" : key->fault_in(value);
    if (code.empty()) continue;
    messages.push_back(fmt::format("{} is not a value that '{}' takes.", json::to_string(value), name));
    faults.emplace_back(json::Object{{"field", name}, {"code", code}, {"message", messages.back()}});
  }
  if (!faults.empty()) throw api::Refusal(errors::kSettingsValidation, base::join(messages, " "), {{"fields", faults}});
}

}  // namespace

json::Value setting_value(const View& view, std::string_view space, std::string_view key) {
  const SettingNamespace& known = *model::find_setting_namespace(space);
  return cascade_of(view, known, *known.find(key)).front().value;
}

json::Object list_settings(const View& view) {
  const auth::Caller& caller = admitted_caller(view);
  json::Array manifests;
  for (const SettingNamespace& space : model::setting_namespaces()) {
    if (caller.has(space.read_permission())) manifests.emplace_back(manifest_of(space));
  }
  return {{"manifests", manifests}};
}

json::Object read_settings(const View& view, std::string_view space) {
  const SettingNamespace& opened = open_namespace(view, space, SettingsUse::read);
  json::Object values;
  for (const SettingKey& key : opened.keys) values.set(key.name, describe(cascade_of(view, opened, key)));
  return {{"manifest", manifest_of(opened)}, {"values", values}};
}

json::Object save_settings(View& view, std::string_view space, const json::Object& values) {
  const SettingNamespace& opened = open_namespace(view, space, SettingsUse::write);
  check_values(view, opened, values);
  sql::Statements statements;
  json::Object saved;
  for (const auto& [name, value] : values) {
    Cascade cascade = cascade_of(view, opened, *opened.find(name));
    std::erase_if(cascade, [&](const SettingLevel& level) { return level.scope == opened.scope; });
    statements.push_back(setting_table::remove(opened, name));
    if (!value.is_null()) {
      cascade.insert(opened.scope == "global" ? cascade.begin() : cascade.end() - 1,
                     {std::string(opened.scope), value});
      statements.push_back(setting_table::insert(opened, name, value, view.caller().user_id()));
    }
    saved.set(name, describe(cascade));
  }
  view.begin(store::Lock::exclusive).commit(statements);
  return {{"values", saved}};
}

json::Object run_settings_action(View& view, std::string_view space, std::string_view action) {
  const SettingNamespace& opened = open_namespace(view, space, SettingsUse::write);
  if (action != "reset") {
    throw Error(errors::kSettingsActionFailed,
                fmt::format("'{}' is not an action of '{}'. It has only reset.", action, space));
  }
  view.begin(store::Lock::exclusive).commit({setting_table::remove_unlocked(opened)});
  return {{"ok", true}, {"severity", "info"}, {"message", "The saved values are cleared."}};
}

json::Object localization_of(View& view, const std::vector<std::string>& languages) {
  if (!view.has_caller()) return {{"authenticated", false}};
  const store::Rows own = view.look_up(user_table::select_locale(view.caller().user_id()));
  return {{"authenticated", true},
          {"timezone", setting_value(view, "localization", "timezone")},
          {"locale", !own.empty()         ? own.scalar_text()
                     : !languages.empty() ? languages.front()
                                          : setting_value(view, "localization", "locale")},
          {"currency", setting_value(view, "localization", "currency")}};
}

}  // namespace lockstep::engine
