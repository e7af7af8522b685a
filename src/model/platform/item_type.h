#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/function_ref.h"
#include "json/value.h"
#include "model/artifact/unsupported.h"
#include "model/platform/compiled_item.h"
#include "model/validation/issue.h"

namespace lockstep::model {

enum class Writes {
  per_organization,  // Created at run time, and may overlay a packaged item.
  per_environment,   // Created at run time.
  artifact_only,
  listing_only,
};

// Gives an object by its name, or null.
using ObjectLookup = base::FunctionRef<const ObjectSchema*(std::string_view)>;

// Gives every object but the server's own.
using ObjectList = base::FunctionRef<std::vector<const ObjectSchema*>()>;

// The source of each script in an item, by its path.
using ScriptSources = std::vector<std::pair<std::string, std::string>>;

// A type of metadata item: all that the server knows of it and does with it. Any of its functions may be null.
struct ItemType {
  std::string_view name;
  std::string_view plural;  // Also its key in an artifact.
  std::string_view label;
  std::string_view domain;
  Writes writes = Writes::listing_only;
  int load_order = 0;

  // GET /meta reports these three, as the protocol has them. They decide nothing here.
  bool supports_overlay = false;  // Every type that is written per organization does, too.
  bool supports_versioning = false;
  bool is_execution_pinned = false;

  bool is_run = false;         // `lockstep check` counts its items as run, and not as only served.
  bool works_in_part = false;  // It counts an item even if parts of that are unsupported.

  // If not empty, the word in --without that leaves its items stored and not run. An artifact may then hold some that
  // break its rules.
  std::string_view switch_name;

  // Lists of keys, with spaces between them.
  std::string_view named_under;  // Where other items name one of this type, besides `<type>` and `<type>Name`.
  std::string_view author_keys;  // Those of a body that are hidden from whoever may not save it.

  // Takes the place of checking the body against the JSON Schema of the type's name.
  void (*check_shape)(const json::Value& body, Issues& issues) = nullptr;

  // Adds what no schema says. The body has the right shape.
  void (*check)(const json::Value& body, Issues& issues) = nullptr;

  // Adds where a valid body does not fit the objects that it names, as they will be once it is live.
  void (*check_with_objects)(const json::Value& body, ObjectLookup find, Issues& issues) = nullptr;

  // Adds what a valid body says in vain, such as the name of a field that does not exist. A save is refused for that.
  // An item that is held already, or comes with an artifact, stays in force and is listed.
  void (*find_mistakes)(const json::Value& body, ObjectLookup find, ObjectList all, Issues& issues) = nullptr;

  // Adds the parts that this version does not run. The body may be anything.
  void (*find_unsupported)(std::string_view name, const json::Value& body, UnsupportedParts& parts) = nullptr;

  // Their syntax is checked before the item goes live.
  ScriptSources (*scripts)(const json::Value& body) = nullptr;

  // For the catalog. The body may be anything, since it may have been edited by hand, so this must not throw.
  void (*compile)(std::string_view name, const json::Value& body, CompiledItem& item) = nullptr;

  // Whether the body only holds others, each of which is an item too. Then it is neither listed nor counted.
  bool (*is_container)(const json::Value& body) = nullptr;

  // Takes out of a body what nobody is served.
  void (*redact)(json::Object& body) = nullptr;

  // Takes out more of a body than `author_keys` can name.
  void (*hide_from_readers)(json::Value& body) = nullptr;

  // Replaces the body's texts with those that a locale's bundle has for it.
  void (*translate)(json::Object& body, const json::Value& bundle) = nullptr;
};

// By rising load order.
std::span<const ItemType> item_types();

// By its singular or its plural name, as a request may give it. Null if there is none.
const ItemType* find_item_type(std::string_view name);

// By the name that is stored with an item. Any other name gives a type without behaviour.
const ItemType& item_type(std::string_view name);

// ^[a-z][a-z0-9_]*$
bool is_snake_case(std::string_view name);

// Snake-case words joined by dots, in at most 255 bytes.
bool is_item_name(std::string_view name);

}  // namespace lockstep::model
