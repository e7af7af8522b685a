#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "json/value.h"
#include "model/artifact/unsupported.h"
#include "model/automation/app_code.h"
#include "model/validation/issue.h"

namespace lockstep::model {

struct SeedSet {
  std::string object;
  std::vector<std::string> key;  // The fields by which a record is known.
  bool matches = true;           // Whether a record stands for the row that has its key.
  bool inserts = true;           // Whether a record without a match is added.
  bool updates = true;           // Whether a record overwrites its match.
  json::Array records;
};

// Of an entry of an artifact's `data`.
SeedSet read_seed_set(const DefinitionReader& set);
bool is_for_production(const DefinitionReader& set);

// A compiled app, checked and taken apart.
struct Artifact {
  struct Item {
    std::string type;
    std::string name;
    json::Value body;
    bool is_valid = true;
  };

  std::string id;
  std::string version;
  std::string checksum;
  std::vector<Item> items;  // The first is the `package` item, which holds the manifest and the translations.
  std::vector<SeedSet> seeds;

  UnsupportedParts unsupported;       // Those of the artifact itself, and then those of its items.
  std::vector<std::string> faults;    // An artifact that has any must not be installed.
  std::vector<std::string> mistakes;  // See ItemType::find_mistakes. It is installed in spite of them.

  // Faults of flows and jobs, by their word in --without. With that word they are stored, and not run.
  std::vector<std::pair<std::string_view, std::string>> automation_faults;

  std::string module_file;  // Its runtime module, from the artifact's folder. Empty if it names none.
  AppCode code;             // Whoever reads that file adds its source.

  void add_fault(const Item& item, const Issues& issues);

  bool holds(std::string_view type, std::string_view name) const;
};

// Checks each item by itself, and goes on past what is wrong. Throws Error only if the text is no artifact at all.
Artifact read_artifact(std::string_view text);

}  // namespace lockstep::model
