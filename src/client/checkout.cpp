#include "client/checkout.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "client/terminal.h"
#include "json/canonical.h"
#include "json/parse.h"
#include "model/platform/item_type.h"
#include "model/platform/setup_types.h"
#include "repository/file.h"
#include "repository/filesystem.h"

namespace lockstep::client {
namespace {

namespace fs = std::filesystem;

constexpr int kFormat = 1;

bool is_hidden(const fs::path& path) { return path.filename().string().starts_with('.'); }
bool is_json(const fs::path& path) { return base::equals_ignoring_case(path.extension().string(), ".json"); }

bool holds_json(const fs::path& path) {
  if (!fs::is_directory(path)) return is_json(path);
  return std::any_of(fs::recursive_directory_iterator(path), fs::recursive_directory_iterator(),
                     [](const fs::directory_entry& entry) { return is_json(entry.path()); });
}

Checkout::File read_item(const fs::path& path, const std::string& name) {
  const std::optional<std::string> text = repository::read_file(path);
  if (!text) return {.fault = "It is not a file that can be read."};
  Checkout::File file;
  try {
    file.body = json::parse(*text);
  } catch (const Error& error) {
    const bool is_utf16 = text->starts_with("\xFF\xFE") || text->starts_with("\xFE\xFF");
    return {.fault = is_utf16 ? "It is in UTF-16. Save it as UTF-8." : error.what()};
  }
  file.version = json::version_hash(file.body);
  if (file.body["name"].is_string() && file.body["name"].string() != name)
    file.fault =
        fmt::format("The name in it is '{}'. Make that and the file's name agree.", file.body["name"].string());
  return file;
}

}  // namespace

std::string key_of(std::string_view type, std::string_view name) { return fmt::format("{}/{}.json", type, name); }

json::Object type_and_name(std::string_view key) {
  const fs::path path(key);
  return {{"type", path.parent_path().string()}, {"name", path.stem().string()}};
}

Checkout::Checkout(const fs::path& root) : root_(fs::absolute(root)) {
  if (!fs::exists(root_)) return;
  for (const fs::path& path : fs::directory_iterator(root_)) {
    if (is_hidden(path)) continue;
    const std::string name = path.filename();
    const model::ItemType* type = model::find_item_type(name);
    if ((type != nullptr && type->name == name) || model::is_setup_type(name)) {
      read_folder(name);
    } else if (holds_json(path)) {
      strays_[name] = type != nullptr ? fmt::format("Name this folder '{}'.", type->name)
                                      : "Items belong in TYPE/NAME.json, and other JSON outside this directory.";
    }
  }
}

void Checkout::read_folder(const std::string& type) {
  for (const fs::path& path : fs::directory_iterator(root_ / type)) {
    const std::string file_name = path.filename();
    const bool is_backup = file_name.ends_with('~') && fs::exists(path.string().substr(0, path.string().size() - 1));
    if (is_hidden(path) || is_backup) continue;
    if (const auto name = repository::item_name_of(file_name); name && model::is_item_name(*name)) {
      files_[key_of(type, *name)] = read_item(path, *name);
    } else {
      strays_[fmt::format("{}/{}", type, file_name)] =
          "An item's file is NAME.json, in lower-case words with underscores. Rename it, or move it out.";
    }
  }
}

fs::path Checkout::record_of(const std::string& server) const {
  if (!repository::is_plain_name(server))
    throw std::runtime_error("the server's name cannot be that of a file. Give it another with --as");
  return root_ / ".lockstep" / (server + ".json");
}

Checkout::Versions Checkout::agreed_with(const std::string& server) const {
  const fs::path path = record_of(server);
  const std::optional<std::string> text = repository::read_file(path);
  if (!text) return {};
  const json::Value record = json::try_parse(*text).value_or(nullptr);
  if (record["format"].integer() != kFormat || !record["items"].is_object()) {
    throw std::runtime_error(fmt::format(
        "{} is damaged, or from a later version. Restore it from git, or delete it and pull again", path.string()));
  }
  Versions versions;
  for (const auto& [key, version] : record["items"].object()) versions[key] = version.string();
  return versions;
}

void Checkout::write(const std::map<std::string, std::optional<json::Value>>& bodies, const std::string& server,
                     const Versions& agreed) const {
  if (!bodies.empty()) {
    // The repository's log tells of this machine, and would differ in every clone.
    repository::make_directories(root_ / ".objectstack");
    repository::replace_file(root_ / ".objectstack" / ".gitignore", "*\n");
    repository::FilesystemRepository items(root_, {.use_inotify = false});
    Progress progress("Writing");
    std::size_t written = 0;
    for (const auto& [key, body] : bodies) {
      progress.show(written++, bodies.size(), "files");
      const json::Object named = type_and_name(key);
      const repository::Ref ref{std::string(repository::kEnvironment), named["type"].string(), named["name"].string()};
      const auto file = files_.find(key);
      const repository::WriteOptions options{.parent_version = file != files_.end() ? file->second.version : Version(),
                                             .source = "server"};
      if (body) {
        items.put(ref, *body, options);
      } else if (options.parent_version) {
        items.remove(ref, options);
      } else {
        repository::remove_file(root_ / key);  // The repository does not see a file that is not JSON.
      }
    }
  }
  // It comes last: after a crash before it, the files that were written agree with the server anyway.
  const fs::path path = record_of(server);
  if (fs::exists(path) && agreed_with(server) == agreed) return;
  std::vector<json::Member> versions;
  versions.reserve(agreed.size());
  for (const auto& [key, version] : agreed) versions.push_back({key, version});
  repository::make_directories(path.parent_path());
  repository::replace_file(
      path, repository::file_text_of(json::Object{{"format", kFormat}, {"items", json::Object(std::move(versions))}}));
}

}  // namespace lockstep::client
