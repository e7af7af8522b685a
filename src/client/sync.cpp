#include "client/sync.h"

#include <filesystem>

#include <fmt/core.h>

#include "client/checkout.h"
#include "client/diff.h"
#include "client/terminal.h"
#include "json/canonical.h"
#include "json/write.h"
#include "model/platform/item_type.h"
#include "model/platform/setup_types.h"
#include "repository/file_tree.h"

namespace lockstep::client {
namespace {

constexpr const char* kRoute = "/meta/_sync";

// One item, in the three places that know it.
struct SyncItem {
  const Checkout::File* file = nullptr;
  const json::Value* saved = nullptr;  // The server's entry.
  Version here;
  Version there;
  Version agreed;

  bool is_faulty() const { return file != nullptr && !file->fault.empty(); }
  bool is_alike() const { return !is_faulty() && here == there; }
  bool is_edited_here() const { return is_faulty() || here != agreed; }
  bool is_edited_there() const { return there != agreed; }
  const json::Value* body_here() const { return file != nullptr ? &file->body : nullptr; }
  const json::Value* body_there() const { return saved != nullptr ? &(*saved)["body"] : nullptr; }
};

json::Object change_of(const std::string& key, bool is_in_source, bool is_in_target) {
  json::Object change = type_and_name(key);
  change.set("file", key);
  change.set("action", !is_in_source ? "delete" : is_in_target ? "update" : "create");
  return change;
}

std::runtime_error unsettled(const std::exception& cause) {
  return std::runtime_error(
      fmt::format("{}. The server has all of the changes or none; push again to settle it", cause.what()));
}

// One run of pull or push.
class Sync {
 public:
  Sync(Remote& remote, const SyncOptions& options);

  void pull();
  void push();

  json::Object report() const {
    return {{"success", failed_.empty()},
            {"dryRun", options_.is_dry_run},
            {"changes", changes_},
            {"left", left_},
            {"failed", failed_}};
  }

 private:
  void take_saved(const json::Value& saved);
  void send(json::Array edits);
  void finish();

  void leave(const std::string& file, std::string_view reason) {
    left_.emplace_back(json::Object{{"file", file}, {"reason", reason}});
  }
  void fail(const std::string& file, std::string_view code, std::string_view reason) {
    failed_.emplace_back(json::Object{{"file", file}, {"code", code}, {"reason", reason}});
  }

  Remote& remote_;
  const SyncOptions& options_;
  const Checkout checkout_;
  const json::Value snapshot_;
  const std::string server_;
  std::map<std::string, SyncItem> items_;
  std::map<std::string, std::optional<json::Value>> writes_;
  json::Array changes_;
  json::Array left_;
  json::Array failed_;
};

Sync::Sync(Remote& remote, const SyncOptions& options)
    : remote_(remote),
      options_(options),
      checkout_(options.directory),
      snapshot_(remote.get(kRoute)),
      server_(options.server.empty() ? snapshot_["origin"].string() : options.server) {
  // Taking some other answer for an empty list would delete every file.
  if (!snapshot_["items"].is_array() || !snapshot_["origin"].is_string()) throw Refused(200, "");
  for (const auto& [key, file] : checkout_.files()) items_[key] = {.file = &file, .here = file.version};
  for (const json::Value& saved : snapshot_["items"].array()) take_saved(saved);
  for (const auto& [key, version] : checkout_.agreed_with(server_)) items_[key].agreed = version;
  for (auto& [key, item] : items_) {
    if (item.is_alike()) item.agreed = item.here;
  }
  for (const json::Value& omitted : snapshot_["omitted"].array()) {
    leave(key_of(omitted["type"].string(), omitted["name"].string()),
          fmt::format("It is only on the server: {}.", omitted["reason"].string()));
  }
  for (const auto& [path, reason] : checkout_.strays()) fail(path, "MISNAMED_FILE", reason);
}

void Sync::take_saved(const json::Value& saved) {
  const std::string& type = saved["type"].string();
  const std::string& name = saved["name"].string();
  const model::ItemType* known = model::find_item_type(type);
  const bool is_known = (known != nullptr && known->name == type) || model::is_setup_type(type);
  if (!is_known || !model::is_item_name(name) || !repository::is_plain_name(name))
    return leave(key_of(type, name), "It is only on the server: no file can have its name.");
  SyncItem& item = items_[key_of(type, name)];
  item.saved = &saved;
  item.there = json::version_hash(saved["body"]);  // Not its version, if a secret is kept out of the body.
}

void Sync::pull() {
  for (auto& [key, item] : items_) {
    if (item.is_alike()) continue;
    const bool is_discarded = options_.force && (item.there || item.agreed);
    if (!item.is_edited_here() || is_discarded) {
      changes_.emplace_back(change_of(key, item.saved != nullptr, item.file != nullptr));
      writes_[key] = item.saved != nullptr ? std::optional(*item.body_there()) : std::nullopt;
      item.agreed = item.there;
    } else if (item.is_faulty()) {
      fail(key, "INVALID_FILE", item.file->fault);
    } else if (item.is_edited_there()) {
      fail(key, "METADATA_CONFLICT",
           "It has changed both here and on the server. Commit your edits, pull with --force, and merge in git.");
    } else {
      leave(key, item.file != nullptr ? "Your edit is not pushed yet." : "Your delete is not pushed yet.");
    }
  }
  finish();
}

void Sync::push() {
  json::Array edits;
  for (const auto& [key, item] : items_) {
    if (item.is_alike()) continue;
    const bool is_overwritten = options_.overwrite && (item.here || item.agreed);
    if (item.is_faulty()) {
      fail(key, "INVALID_FILE", item.file->fault);
    } else if (!item.is_edited_here() && !is_overwritten) {
      leave(key, item.agreed ? "It has changed only on the server. Pull to get that, or undo it with --overwrite."
                             : "It is only on the server. Pull to get it.");
    } else {
      json::Object change = change_of(key, item.file != nullptr, item.saved != nullptr);
      change.set("diff", differences(item.body_there(), item.body_here()));
      changes_.emplace_back(std::move(change));
      if (item.is_edited_there() && !is_overwritten) {
        fail(key, "METADATA_CONFLICT",
             "The server has a version that this directory has not pulled. Pull, or replace it with --overwrite.");
      }
      json::Object edit = type_and_name(key);
      edit.set("version", item.saved != nullptr ? (*item.saved)["version"] : json::Value());
      edit.set(item.file != nullptr ? "body" : "delete", item.file != nullptr ? item.file->body : json::Value(true));
      edits.emplace_back(std::move(edit));
    }
  }
  if (failed_.empty() && !edits.empty()) send(std::move(edits));
  try {
    finish();
  } catch (const std::exception& error) {
    throw std::runtime_error(
        fmt::format("the server has the changes, but the directory could not note that. Push again: {}", error.what()));
  }
}

void Sync::send(json::Array edits) {
  json::Value reply;
  try {
    reply = remote_.post(
        kRoute, json::Object{{"items", std::move(edits)}, {"force", options_.force}, {"dryRun", options_.is_dry_run}});
  } catch (const Refused& refused) {
    if (refused.status() >= 500 && !refused.body()["failed"].is_array() && !options_.is_dry_run)
      throw unsettled(refused);
    if (refused.body()["failed"].array().empty()) throw;
    for (const json::Value& one : refused.body()["failed"].array()) {
      std::string reason = one["error"].string();
      constexpr std::string_view kAdvice = "force=true";
      if (const std::size_t at = reason.rfind(kAdvice); at != std::string::npos)
        reason.replace(at, kAdvice.size(), "--force");
      fail(key_of(one["type"].string(), one["name"].string()), one["code"].string(), reason);
    }
    return;
  } catch (const Unreachable& lost) {
    if (!lost.may_have_arrived() || options_.is_dry_run) throw;
    throw unsettled(lost);
  }
  if (!reply["success"].is_true()) throw Refused(200, "");
  for (const json::Value& warning : reply["warnings"].array()) remark("warning: " + warning.string());
  for (const json::Value& outcome : reply["items"].array()) {
    const std::string key = key_of(outcome["type"].string(), outcome["name"].string());
    SyncItem& item = items_.at(key);
    item.agreed = outcome["version"].is_null() ? Version() : json::version_hash(outcome["body"]);
    // A save drops what a read adds, such as system fields. The file follows, or the two would never be alike.
    if (item.agreed != item.here) writes_[key] = item.agreed ? std::optional(outcome["body"]) : std::nullopt;
  }
}

void Sync::finish() {
  if (!failed_.empty() || options_.is_dry_run) return;
  Checkout::Versions agreed;
  for (const auto& [key, item] : items_) {
    if (item.agreed) agreed[key] = *item.agreed;
  }
  checkout_.write(writes_, server_, agreed);
}

}  // namespace

json::Object pull(Remote& remote, const SyncOptions& options) {
  Sync sync(remote, options);
  sync.pull();
  return sync.report();
}

json::Object push(Remote& remote, const SyncOptions& options) {
  if (!std::filesystem::is_directory(options.directory))
    throw std::runtime_error(fmt::format("'{}' is not a directory. lockstep pull makes one", options.directory));
  Sync sync(remote, options);
  sync.push();
  return sync.report();
}

void print_report(const json::Object& report, std::string_view command) {
  const json::Array& changes = report["changes"].array();
  for (const json::Value& change : changes) {
    print(fmt::format("{} {}", change["action"].string(), change["file"].string()));
    for (const json::Value& difference : change["diff"].array()) {
      for (const auto& [sign, side] : {std::pair('-', "before"), std::pair('+', "after")}) {
        if (const json::Value* value = difference.object().find(side))
          print(fmt::format("  {} {}: {}", sign, difference["path"].string(), json::to_string(*value)));
      }
    }
  }
  for (const json::Value& left : report["left"].array())
    print(fmt::format("left   {}: {}", left["file"].string(), left["reason"].string()));
  for (const json::Value& failed : report["failed"].array())
    remark(fmt::format("{}: {}", failed["file"].string(), failed["reason"].string()));

  if (!report["success"].is_true()) return remark(fmt::format("lockstep: nothing was {}ed", command));
  if (changes.empty()) return print(fmt::format("Nothing to {}.", command));
  const std::string count = counted(changes.size(), "change");
  print(report["dryRun"].is_true() ? fmt::format("Dry run: {} would be {}ed.", count, command)
                                   : fmt::format("{} {}ed.", count, command));
}

}  // namespace lockstep::client
