#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "repository/feed.h"
#include "repository/file_tree.h"
#include "repository/ledger.h"
#include "repository/log_file.h"
#include "repository/repository.h"
#include "repository/tree_monitor.h"

namespace lockstep::repository {

struct FilesystemOptions {
  std::string org{kEnvironment};
  std::chrono::milliseconds sweep_interval{2000};
  bool use_inotify = true;
};

// One organization's items as JSON files that people may edit, with a log beside them.
//
// The files are the truth and the log follows them. A write changes the file and then the log, so a crash between
// the two looks like an outside edit and is mended like one: by an event whose actor and source are "fs".
//
// Reads come from memory. Writes are durable when they return; they throw Error (INVALID_REQUEST) for a ref that
// has no place in the tree, and std::system_error if the disk fails.
class FilesystemRepository final : public Repository {
 public:
  // The root is made by the first write. Throws Unavailable if it is open elsewhere or in an unknown format.
  explicit FilesystemRepository(const std::filesystem::path& root, const FilesystemOptions& options = {});
  ~FilesystemRepository() override;

  std::optional<Item> get(const Ref& ref) override;
  std::optional<Item> get_by_hash(const Ref& ref, std::string_view hash) override;
  Item put(const Ref& ref, const json::Value& body, const WriteOptions& options) override;
  std::int64_t remove(const Ref& ref, const WriteOptions& options) override;
  std::vector<Header> list(const ListFilter& filter) override;
  std::vector<Event> history(const Ref& ref, const HistoryRange& range) override;
  std::unique_ptr<Watch> watch(const WatchFilter& filter, std::optional<std::int64_t> since) override;

 private:
  // What to make of a file that is not JSON.
  enum class IfInvalid { keep_item, drop_item };

  // These need mutex_.
  void reconcile(const Ref& ref, IfInvalid if_invalid = IfInvalid::keep_item);
  void write(const Event& event, json::Value body);
  void commit(const Event& event, json::Value body);
  LogFile& open_log();

  std::set<Ref> filed_or_logged();
  void follow_outside_edits();

  const FileTree tree_;
  TreeMonitor monitor_;
  Feed feed_;

  std::mutex mutex_;
  Ledger ledger_;
  std::optional<LogFile> log_;             // Set once, before feed_ has anything to read.
  std::map<Ref, FileTree::Stamp> stamps_;  // Of files that need not be read again.

  std::thread follower_;
};

}  // namespace lockstep::repository
