#include "engine/metadata/translations.h"
#include "rest/route.h"

namespace lockstep::rest {
namespace {

using engine::Translations;

json::Object locales(const Exchange&, const Translations& translations) {
  json::Array list;
  for (const std::string& locale : translations.locales()) {
    list.emplace_back(json::Object{{"code", locale},
                                   {"label", locale},
                                   {"isDefault", base::equals_ignoring_case(locale, translations.default_locale())}});
  }
  return {{"locales", list}};
}

json::Object bundle(const Exchange& x, const Translations& translations) {
  const std::string& asked = x.params[0];
  const std::string locale = translations.choose({asked});
  json::Object data{{"locale", locale.empty() ? asked : locale}};
  if (!locale.empty() && locale != asked) data.set("requestedLocale", asked);
  data.set("translations", translations.bundle(locale));
  return data;
}

json::Object labels(const Exchange& x, const Translations& translations) {
  const json::Value texts = translations.bundle(translations.choose({x.params[1]}));
  json::Object fields;
  for (const auto& [name, field] : texts["objects"][x.params[0]]["fields"].object()) {
    if (field["label"].is_string()) fields.set(name, field);
  }
  return {{"object", x.params[0]}, {"locale", x.params[1]}, {"labels", fields}};
}

}  // namespace

void add_i18n_routes(Routes& routes) {
  const auto add = [&](std::string_view pattern, json::Object (*read)(const Exchange&, const Translations&)) {
    const auto handle = [read](Exchange& x) {
      return wrapped(x.run([&](engine::View& view) {
        return read(x, {view.catalog(), view.has_caller() ? view.caller().principal().active_organization : ""});
      }));
    };
    routes.push_back({"GET", pattern, Envelope::wrapped, Access::anyone, handle});
  };
  add("/api/v1/i18n/locales", locales);
  add("/api/v1/i18n/translations/:", bundle);
  add("/api/v1/i18n/labels/:/:", labels);
}

}  // namespace lockstep::rest
