#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "json/value.h"

namespace lockstep::client {

// A version hash, or nothing for an item that is not there.
using Version = std::optional<std::string>;

// Items are keyed by the path of their file under the root, such as object/desk_note.json.
std::string key_of(std::string_view type, std::string_view name);
json::Object type_and_name(std::string_view key);

// A directory of items: a filesystem repository, and for each server the versions that both last agreed on.
class Checkout {
 public:
  struct File {
    json::Value body;
    Version version;    // Nothing if it is not JSON.
    std::string fault;  // Why it cannot be its item.
  };
  using Versions = std::map<std::string, std::string>;

  // Reads the files, and writes nothing. A missing root is empty.
  explicit Checkout(const std::filesystem::path& root);

  const std::map<std::string, File>& files() const { return files_; }

  // What looks as if it were meant for an item's file and is not named like one, each with the reason.
  const std::map<std::string, std::string>& strays() const { return strays_; }

  // Empty for a server that this directory has not met.
  Versions agreed_with(const std::string& server) const;

  // Writes these bodies, where nothing removes the file, and then the agreed versions. Throws repository::Conflict
  // for a file that changed after it was read.
  void write(const std::map<std::string, std::optional<json::Value>>& bodies, const std::string& server,
             const Versions& agreed) const;

 private:
  void read_folder(const std::string& type);
  std::filesystem::path record_of(const std::string& server) const;

  std::filesystem::path root_;
  std::map<std::string, File> files_;
  std::map<std::string, std::string> strays_;
};

}  // namespace lockstep::client
