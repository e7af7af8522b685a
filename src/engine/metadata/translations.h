#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"

namespace lockstep::engine {

// The languages of an installation, from its artifacts and its `translation` items. Tags are compared without case.
class Translations {
 public:
  Translations(const catalog::Catalog& catalog, std::string_view organization);

  const std::string& default_locale() const { return default_locale_; }
  const std::vector<std::string>& locales() const { return locales_; }

  // The known locale for the first of these tags that has one, itself or with its last parts cut. Empty if none has.
  std::string choose(const std::vector<std::string>& wanted) const;

  // The texts of `de-AT` laid over those of `de`.
  json::Value bundle(std::string_view locale) const;

 private:
  void add_bundle(const std::string& locale, const json::Value& bundle);

  std::string default_locale_;
  std::vector<std::string> locales_;
  json::Object bundles_;  // By lower-case tag.
};

// Replaces an item's texts with those that the bundle has, if its type has any.
void translate(std::string_view type, json::Object& body, const json::Value& bundle);

// Puts the texts of `stored` back into `sent` wherever that holds their translation.
void untranslate(std::string_view type, json::Object& sent, const json::Object& stored, const json::Value& bundle);

}  // namespace lockstep::engine
