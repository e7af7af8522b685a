#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "replica/gate.h"
#include "store/items.h"

namespace lockstep::engine {

// Turns stored bodies into what one caller is served.
class Presenter {
 public:
  // `languages` are the tags that the caller prefers, best first. The view must outlive this.
  explicit Presenter(const View& view, const std::vector<std::string>& languages = {});

  const std::string& organization() const { return caller_.principal().active_organization; }
  const std::string& locale() const { return locale_; }

  // The body as it was authored, less what is hidden from the caller. Null if all of it is.
  json::Value visible(std::string_view type, json::Value body) const;

  // An app without the entries whose requiredPermissions the caller lacks. Null if that is the app itself.
  json::Value navigable(json::Value app) const;

  // The body of a save, unwrapped and without whatever a read added or translated. `stored` is the body that it
  // replaces.
  json::Value as_authored(std::string_view type, const json::Value& sent, const json::Value& stored) const;

  // What is visible, with system fields, translations and the marks of where it came from.
  json::Value served(const catalog::LiveItem& item, const catalog::ItemLayer& layer) const;
  json::Value served(const store::SavedItem& draft) const;

 private:
  json::Value present(std::string_view type, const json::Value& body, std::string_view package_id,
                      const model::Issues& issues) const;
  void hide_entries(json::Object& parent, std::string_view key) const;
  bool is_permitted(const json::Value& entry) const;

  const catalog::Catalog& catalog_;
  const auth::Caller& caller_;
  std::string locale_;
  json::Value bundle_;
};

}  // namespace lockstep::engine
