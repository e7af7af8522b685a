#include "engine/metadata/translations.h"

#include <algorithm>

namespace lockstep::engine {
namespace {

// Key by key, at every depth.
void merge(json::Object& into, const json::Object& more) {
  for (const auto& [key, value] : more) {
    json::Value* existing = into.find(key);
    if (existing != nullptr && existing->is_object() && value.is_object()) {
      merge(existing->edit_object(), value.object());
    } else {
      into.set(key, value);
    }
  }
}

std::string_view parent_tag(std::string_view tag) {
  const std::size_t dash = tag.rfind('-');
  return tag.substr(0, dash == std::string_view::npos ? 0 : dash);
}

void copy_texts(json::Object& body, const json::Value& texts, std::string_view keys) {
  for (const std::string_view key : base::split(keys, ' ')) {
    if (texts[key].is_string()) body.set(key, texts[key]);
  }
}

// Calls `edit` for each object in the list under `key`.
template <typename Edit>
void edit_each(json::Object& body, std::string_view key, Edit edit) {
  json::Value* list = body.find(key);
  if (list == nullptr || !list->is_array()) return;
  for (json::Value& element : list->edit_array()) {
    if (element.is_object()) edit(element.edit_object());
  }
}

void translate_object(json::Object& body, const json::Value& texts) {
  copy_texts(body, texts, "label pluralLabel description");
  json::Value* fields = body.find("fields");
  if (fields == nullptr || !fields->is_object()) return;
  for (const json::Member& entry : texts["fields"].object()) {
    json::Value* field = fields->edit_object().find(entry.key);
    if (field == nullptr || !field->is_object()) continue;
    copy_texts(field->edit_object(), entry.value, "label help placeholder");
    edit_each(field->edit_object(), "options", [&](json::Object& option) {
      if (const json::Value& label = entry.value["options"][option["value"].string()]; label.is_string())
        option.set("label", label);
    });
  }
}

void translate_navigation(json::Object& parent, std::string_view key, const json::Value& texts) {
  edit_each(parent, key, [&](json::Object& entry) {
    copy_texts(entry, texts[entry["id"].string()], "label");
    translate_navigation(entry, "children", texts);
  });
}

// Options are told apart by their value, and navigation entries by their id.
const json::Object& twin_of(const json::Object& element, const json::Value& list) {
  const auto twin = std::ranges::find_if(list.array(), [&](const json::Value& other) {
    return other["value"] == element["value"] && other["id"] == element["id"];
  });
  return twin != list.array().end() ? twin->object() : list.object();
}

void restore_texts(json::Object& sent, const json::Object& stored, const json::Object& translated) {
  for (const auto& [key, text] : translated) {
    json::Value* own = sent.find(key);
    const json::Value& original = stored[key];
    if (own == nullptr || text == original) continue;
    if (own->is_object()) {
      restore_texts(own->edit_object(), original.object(), text.object());
    } else if (own->is_array()) {
      edit_each(sent, key, [&, &list = text](json::Object& element) {
        restore_texts(element, twin_of(element, original), twin_of(element, list));
      });
    } else if (*own == text && original.is_null()) {
      sent.erase(key);
    } else if (*own == text) {
      *own = original;
    }
  }
}

}  // namespace

Translations::Translations(const catalog::Catalog& catalog, std::string_view organization) {
  std::vector<json::Value> packages;
  for (const catalog::LiveItem* package : catalog.items("package")) {
    if (package->packaged() != nullptr) packages.push_back(package->packaged()->body());
  }
  for (const json::Value& package : packages) {
    if (default_locale_.empty()) default_locale_ = package["i18n"]["defaultLocale"].string();
    for (const std::string& locale : json::strings_in(package["i18n"]["supportedLocales"])) add_bundle(locale, nullptr);
  }
  if (default_locale_.empty()) default_locale_ = "en";
  add_bundle(default_locale_, nullptr);

  for (const json::Value& package : packages) {
    for (const json::Value& bundles : package["translations"].array()) {
      for (const auto& [locale, bundle] : bundles.object()) add_bundle(locale, bundle);
    }
  }
  for (const catalog::LiveItem* item : catalog.items("translation")) {
    const catalog::ItemLayer* layer = catalog.in_force(item, organization);
    if (layer == nullptr) continue;
    const json::Value body = layer->body();
    json::Object bundle;
    for (const auto& [key, group] : body.object()) {
      if (group.is_object() && key != "protection") bundle.set(key, group);
    }
    if (body["locale"].is_string()) add_bundle(body["locale"].string(), bundle);
  }
}

std::string Translations::choose(const std::vector<std::string>& wanted) const {
  for (const std::string& asked : wanted) {
    for (std::string_view tag = asked; !tag.empty(); tag = parent_tag(tag)) {
      const auto known =
          std::ranges::find_if(locales_, [&](const std::string& l) { return base::equals_ignoring_case(l, tag); });
      if (known != locales_.end()) return *known;
    }
    // `zh` is better served by `zh-CN` than by the next language on the list.
    const auto narrower = std::ranges::find_if(
        locales_, [&](const std::string& l) { return base::equals_ignoring_case(parent_tag(l), asked); });
    if (narrower != locales_.end() && !asked.empty()) return *narrower;
  }
  return "";
}

json::Value Translations::bundle(std::string_view locale) const {
  if (locale.empty()) return json::Object();
  json::Value texts = bundle(parent_tag(locale));
  merge(texts.edit_object(), bundles_[base::lower(locale)].object());
  return texts;
}

void Translations::add_bundle(const std::string& locale, const json::Value& bundle) {
  if (bundles_.find(base::lower(locale)) == nullptr) locales_.push_back(locale);
  merge(bundles_, {{base::lower(locale), bundle.object()}});
}

void translate(std::string_view type, json::Object& body, const json::Value& bundle) {
  const std::string name = body["name"].string();
  if (type == "object") translate_object(body, bundle["objects"][name]);
  if (type == "view")
    copy_texts(body, bundle["objects"][body["object"].string()]["_views"][name.substr(name.find('.') + 1)],
               "label description");
  if (type == "dashboard") copy_texts(body, bundle["dashboards"][name], "label description");
  if (type == "app") {
    copy_texts(body, bundle["apps"][name], "label description");
    translate_navigation(body, "navigation", bundle["apps"][name]["navigation"]);
  }
}

void untranslate(std::string_view type, json::Object& sent, const json::Object& stored, const json::Value& bundle) {
  json::Object translated = stored;
  translate(type, translated, bundle);
  restore_texts(sent, stored, translated);
}

}  // namespace lockstep::engine
