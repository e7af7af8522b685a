#pragma once

#include <compare>
#include <string>
#include <string_view>
#include <vector>

#include "json/value.h"

namespace lockstep::model {

struct SeedSet {
  std::string object;
  std::vector<std::string> key;  // The fields on which a record matches a row.
  bool inserts = true;           // Whether a record without a match is added.
  bool updates = true;           // Whether a record overwrites its match.
  json::Array records;
};

// A compiled app, checked and taken apart.
struct Artifact {
  struct Item {
    std::string type;
    std::string name;
    json::Value body;
  };

  std::string id;
  std::string version;
  std::string checksum;
  std::vector<Item> items;  // The first is the `package` item, which holds the manifest and the translations.
  std::vector<SeedSet> seeds;
};

// Throws Error with one line that names what is wrong, or what this version would not enforce or run.
// `without` holds the kinds of automation that the operator has agreed to go without.
Artifact read_artifact(std::string_view text, const std::vector<std::string>& without);

// Orders versions by the precedence of Semantic Versioning.
std::weak_ordering compare_versions(std::string_view a, std::string_view b);

}  // namespace lockstep::model
