#include "model/objects/extension.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/error.h"
#include "json/canonical.h"

namespace lockstep::model {
namespace {

constexpr std::array kLabels{"label", "pluralLabel", "description"};
constexpr std::array kLists{"validations", "indexes"};

bool holds(const json::Array& list, const json::Value& entry) {
  return std::ranges::any_of(list, [&](const json::Value& other) { return json::equivalent(other, entry); });
}

void restore(json::Object& holder, std::string_view key, const json::Value& stored) {
  stored.is_null() ? holder.erase(key) : holder.set(key, stored);
}

void lay_over(json::Object& object, const json::Value& extension) {
  for (const char* key : kLabels) {
    if (!extension[key].is_null()) object.set(key, extension[key]);
  }
  for (const auto& [name, field] : extension["fields"].object()) object.find("fields")->edit_object().set(name, field);
  for (const char* key : kLists) {
    // What is not a list stays, for the compiler to refuse.
    if (extension[key].array().empty() || (!object[key].is_null() && !object[key].is_array())) continue;
    json::Array list = object[key].array();
    for (const json::Value& entry : extension[key].array()) {
      if (!holds(list, entry)) list.push_back(entry);
    }
    object.set(key, std::move(list));
  }
}

}  // namespace

json::Value with_extensions(json::Value object, json::Array extensions) {
  if (!object["fields"].is_object()) return object;
  std::ranges::stable_sort(extensions, {}, [](const json::Value& e) { return e["priority"].integer().value_or(200); });
  for (const json::Value& extension : extensions) lay_over(object.edit_object(), extension);
  return object;
}

json::Object without_extensions(json::Object sent, const json::Array& extensions, const json::Value& stored) {
  if (extensions.empty() || !sent["fields"].is_object() || stored.is_null()) return sent;
  const json::Value added = with_extensions(json::Object{{"fields", json::Object()}}, extensions);
  for (const char* key : kLabels) {
    if (!added[key].is_null() && sent[key] == added[key]) restore(sent, key, stored[key]);
  }
  for (const auto& [name, field] : added["fields"].object()) {
    const json::Value& given = sent["fields"][name];
    if (!given.is_null() && !json::equivalent(given, field) && !json::equivalent(given, stored["fields"][name])) {
      throw Error(errors::kNotOverridable,
                  fmt::format("The field '{}' comes with an extension, and only its package can change it.", name));
    }
    if (!given.is_null()) restore(sent.find("fields")->edit_object(), name, stored["fields"][name]);
  }
  for (const char* key : kLists) {
    if (!sent[key].is_array() || added[key].is_null()) continue;
    std::erase_if(sent.find(key)->edit_array(), [&](const json::Value& entry) {
      return holds(added[key].array(), entry) && !holds(stored[key].array(), entry);
    });
    if (sent[key].array().empty() && stored[key].is_null()) sent.erase(key);
  }
  return sent;
}

}  // namespace lockstep::model
