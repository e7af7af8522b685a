#pragma once

#include <filesystem>

#include "repository/repository.h"

namespace lockstep::repository {

// Whether a type or a name can be one visible entry of a directory, and so cannot lead out of the root.
bool is_plain_name(std::string_view name);

// The item's name, if this is the name of an item's file.
std::optional<std::string> item_name_of(std::string_view file_name);

// JSON indented by two spaces, with a final newline.
std::string file_text_of(const json::Value& body);

// Where the files of one organization are: <root>/<type>/<name>.json.
class FileTree {
 public:
  // Differs after any change to a file.
  struct Stamp {
    std::uint64_t inode;
    std::int64_t size;
    std::chrono::nanoseconds changed;

    bool operator==(const Stamp&) const = default;
  };

  FileTree(const std::filesystem::path& root, std::string org);

  const std::filesystem::path& root() const { return root_; }
  const std::string& org() const { return org_; }

  // Throws Error (INVALID_REQUEST) for another organization, or a type or name that is not plain.
  std::filesystem::path path_of(const Ref& ref) const;

  // What is there now. A directory that cannot be listed counts as empty.
  std::vector<std::string> types() const;
  std::vector<Ref> refs() const;

  // Nothing if the file is missing, or so fresh that a further change could get the same timestamp.
  std::optional<Stamp> settled_stamp(const Ref& ref) const;

 private:
  std::filesystem::path root_;
  std::string org_;
};

}  // namespace lockstep::repository
