#pragma once

#include <set>
#include <string>
#include <string_view>

#include "json/value.h"
#include "model/platform/item_type.h"
#include "model/validation/issue.h"

namespace lockstep::model {

// Adds an issue for each name of a field that an item mentions and its object lacks. Each `path` is the mention's place
// in the item. The server's own objects are not judged, since apps name fields that ObjectStack's have.
class FieldMentions {
 public:
  // Adds an issue, and then judges nothing, if there is no such object. `find` and `issues` must outlive this.
  FieldMentions(ObjectLookup find, std::string_view object, const std::string& path, Issues& issues);

  // Takes this name for a field from now on.
  void allow(std::string name) { allowed_.insert(std::move(name)); }

  // A name, which may lead through lookups; an entry with one under `field`; or a list of those.
  void fields(const json::Value& mention, const std::string& path) const;

  // The same, under each of these keys of `holder`.
  void fields_under(const json::Value& holder, std::string_view keys, const std::string& path) const;

  // A filter, as an object or as a list of rules.
  void filter(const json::Value& tests, const std::string& path) const;

  // A list view or a form.
  void view(const json::Value& config, const std::string& path) const;

 private:
  void field(std::string_view name, const std::string& path) const;

  ObjectLookup find_;
  const ObjectSchema* object_;
  Issues& issues_;
  std::set<std::string, std::less<>> allowed_;
};

}  // namespace lockstep::model
