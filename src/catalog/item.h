#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "json/value.h"
#include "model/objects/object.h"
#include "model/platform/compiled_item.h"

namespace lockstep::catalog {

// One live body of an item: from an artifact, saved for the environment, or saved for one organization.
// It keeps text, which takes a tenth of the memory of a parsed body.
struct ItemLayer {
  bool is_packaged = false;
  std::string organization;  // Empty for the environment.
  std::string package_id;
  std::string text;

  // Null if someone stored text that is not JSON.
  json::Value body() const;

  // What is wrong with the body's shape, worked out when first asked.
  struct Diagnosis {
    std::once_flag made;
    model::Issues issues;
  };
  std::shared_ptr<Diagnosis> diagnosis = std::make_shared<Diagnosis>();

  // An object's text and body include its extensions. These give them as they are stored.
  const std::string& own_text() const { return unextended.empty() ? text : unextended; }
  json::Value own_body() const;
  std::string unextended;
};

// Everything that is live under one type and name. Drafts never enter a catalog. What is compiled is the
// environment's body.
struct LiveItem : model::CompiledItem {
  std::string type;
  std::string name;
  std::vector<ItemLayer> layers;
  bool is_built_in = false;  // It comes from the server's code, and no stored row can replace it.

  const ItemLayer* packaged() const;

  // The body saved in exactly this scope.
  const ItemLayer* saved(std::string_view organization) const;

  // What a reader in this scope gets: the organization's body, else the environment's, else the packaged one.
  const ItemLayer* effective(std::string_view organization = "") const;

  // The package that a layer is served as part of. An overlay keeps that of the item under it.
  std::string_view package_of(const ItemLayer& layer) const;

  const model::Issues& issues_of(const ItemLayer& layer) const;
};

// Compiles what the type needs compiled. Never throws for a bad body: that becomes the item's fault.
std::shared_ptr<const LiveItem> make_item(std::string type, std::string name, std::vector<ItemLayer> layers);

// The object with these extensions in place of any that it had. A broken one breaks it, as its rules would be lost.
std::shared_ptr<const LiveItem> extend(const LiveItem& object, const std::vector<const LiveItem*>& extensions);

json::Array bodies_of(const std::vector<const LiveItem*>& items);

}  // namespace lockstep::catalog
