#include "repository/file_tree.h"

#include <algorithm>
#include <climits>

#include <fmt/core.h>
#include <sys/stat.h>

#include "base/text.h"
#include "json/write.h"

namespace lockstep::repository {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExtension = ".json";
constexpr std::size_t kLongestName = NAME_MAX - kExtension.size();
constexpr std::chrono::seconds kCoarsestTimestamp{2};

void write_indented(std::string& out, const json::Value& value, std::size_t depth) {
  if (value.array().empty() && value.object().empty()) return json::write(out, value);
  std::string_view separator = value.is_array() ? "[\n" : "{\n";
  const auto start_line = [&] { out.append(std::exchange(separator, ",\n")).append(2 * (depth + 1), ' '); };
  for (const json::Value& element : value.array()) {
    start_line();
    write_indented(out, element, depth + 1);
  }
  for (const json::Member& member : value.object()) {
    start_line();
    json::write_string(out, member.key);
    out += ": ";
    write_indented(out, member.value, depth + 1);
  }
  out.append("\n").append(2 * depth, ' ').append(value.is_array() ? "]" : "}");
}

std::vector<std::string> names_in(const fs::path& directory) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(directory, error), end; !error && entry != end; entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  return names;
}

}  // namespace

bool is_plain_name(std::string_view name) {
  const auto is_special = [](unsigned char c) { return c == '/' || c == '\\' || c < ' '; };
  return !name.empty() && name.size() <= kLongestName && name.front() != '.' && base::is_storable(name) &&
         std::ranges::none_of(name, is_special);
}

std::optional<std::string> item_name_of(std::string_view file_name) {
  if (!file_name.ends_with(kExtension)) return std::nullopt;
  file_name.remove_suffix(kExtension.size());
  return is_plain_name(file_name) ? std::optional<std::string>(file_name) : std::nullopt;
}

std::string file_text_of(const json::Value& body) {
  std::string text;
  write_indented(text, body, 0);
  text += '\n';
  return text;
}

FileTree::FileTree(const fs::path& root, std::string org) : root_(fs::absolute(root)), org_(std::move(org)) {}

fs::path FileTree::path_of(const Ref& ref) const {
  if (ref.org != org_) {
    throw Error(errors::kInvalidRequest,
                fmt::format("This repository holds the organization '{}', not '{}'.", org_, base::printable(ref.org)));
  }
  for (const std::string& part : {ref.type, ref.name}) {
    if (is_plain_name(part)) continue;
    throw Error(errors::kInvalidRequest,
                fmt::format("'{}' cannot be a type or a name here: use 1 to {} bytes of UTF-8, with no slash, "
                            "backslash, control character or leading dot.",
                            base::printable(part), kLongestName));
  }
  return root_ / ref.type / (ref.name + std::string(kExtension));
}

std::vector<std::string> FileTree::types() const {
  std::vector<std::string> types = names_in(root_);
  std::erase_if(types, [&](const std::string& name) {
    std::error_code ignored;
    return !is_plain_name(name) || !fs::is_directory(root_ / name, ignored);
  });
  return types;
}

std::vector<Ref> FileTree::refs() const {
  std::vector<Ref> refs;
  for (const std::string& type : types()) {
    for (const std::string& file_name : names_in(root_ / type)) {
      if (auto name = item_name_of(file_name)) refs.push_back({org_, type, std::move(*name)});
    }
  }
  return refs;
}

std::optional<FileTree::Stamp> FileTree::settled_stamp(const Ref& ref) const {
  struct stat status {};
  if (::stat(path_of(ref).c_str(), &status) != 0) return std::nullopt;
  const auto changed = std::chrono::seconds(status.st_ctim.tv_sec) + std::chrono::nanoseconds(status.st_ctim.tv_nsec);
  if (base::now().time_since_epoch() - changed < kCoarsestTimestamp) return std::nullopt;
  return Stamp{status.st_ino, status.st_size, changed};
}

}  // namespace lockstep::repository
