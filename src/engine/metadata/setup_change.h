#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "engine/metadata/metadata_change.h"
#include "engine/metadata/setup.h"

namespace lockstep::engine {

// The part of a push that changes the setup. It sees the items as the change leaves them, so it comes after their
// writes. Calls suspend, and throw Error for a refusal.
class SetupChange {
 public:
  // `sets` and `positions` hold the items of those types that the push writes: each body, or null for one that goes.
  using Written = std::map<std::string, json::Value>;
  SetupChange(View& view, MetadataChange& change, Written sets, Written positions);

  // Saves an entry, or deletes it for a null body. `version` is the hash that it must have now, or nothing if it must
  // not exist. Packages must come first, and then positions.
  void write(const SetupKey& key, const json::Value* body, const std::optional<std::string>& version);

  // Puts the items of a package that write() has saved into it. By then the others have let go of theirs.
  void gather_items(const json::Value& package);

  // Sends the change so far, and gives the setup that results.
  Setup read_back();

 private:
  void write_package(const json::Value& before, const json::Value* body);
  void write_position(const json::Value& entry, bool exists);
  void write_binding(const json::Value& entry, bool is_bound);
  void write_switch(const json::Value& entry, bool is_active);
  void move_item(const repository::Ref& ref, const std::string& package);
  repository::Ref member_named(const json::Value& name) const;
  void require_rights_on(std::string_view object) const;
  json::Value item_body(const Written& written, std::string_view type, const std::string& name) const;
  bool has_set(const std::string& name) const;
  bool has_position(const std::string& name) const;

  View& view_;
  MetadataChange& change_;
  const Written sets_;
  const Written positions_;
  std::set<std::string> default_sets_;
  Setup before_;
  std::map<std::string, bool> position_rows_;  // Whether each that this writes will exist.
};

}  // namespace lockstep::engine
