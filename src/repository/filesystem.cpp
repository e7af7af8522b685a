#include "repository/filesystem.h"

#include <fmt/core.h>

#include "base/log.h"
#include "json/canonical.h"
#include "json/parse.h"

namespace lockstep::repository {
namespace {

// A null `body` removes the file.
void set_file(const std::filesystem::path& path, const json::Value* body) {
  if (!body) return remove_file(path);
  make_directories(path.parent_path());
  replace_file(path, file_text_of(*body));
}

}  // namespace

FilesystemRepository::FilesystemRepository(const std::filesystem::path& root, const FilesystemOptions& options)
    : tree_(root, options.org),
      monitor_(tree_, options.sweep_interval, options.use_inotify),
      feed_([this](Feed::Position from, Feed::Position end) { return log_->read(from, end); }) {
  LogFile::check_format(tree_);
  if (LogFile::exists_in(tree_)) {
    log_.emplace(tree_, [&](const Event& event) { ledger_.apply(event, nullptr); });
    feed_.publish(log_->end());
  }
  // The log holds no bodies, so an item whose file is invalid now has no last good body to serve.
  for (const Ref& ref : filed_or_logged()) reconcile(ref, IfInvalid::drop_item);
  follower_ = std::thread([this] { follow_outside_edits(); });
}

FilesystemRepository::~FilesystemRepository() {
  monitor_.stop();
  follower_.join();
}

std::optional<Item> FilesystemRepository::get(const Ref& ref) {
  const std::lock_guard lock(mutex_);
  return ledger_.get(ref);
}

std::optional<Item> FilesystemRepository::get_by_hash(const Ref& ref, std::string_view hash) {
  const std::lock_guard lock(mutex_);
  return ledger_.get_by_hash(ref, hash);
}

Item FilesystemRepository::put(const Ref& ref, const json::Value& body, const WriteOptions& options) {
  json::Value stored = json::parse(file_text_of(body));  // Refuses a body that could not be read back.
  std::string hash = json::version_hash(stored);
  const std::lock_guard lock(mutex_);
  reconcile(ref);  // An outside edit that nobody has noticed yet is a conflict too.
  if (const auto event = ledger_.plan_put(ref, std::move(hash), options)) write(*event, std::move(stored));
  return *ledger_.find(ref);
}

std::int64_t FilesystemRepository::remove(const Ref& ref, const WriteOptions& options) {
  const std::lock_guard lock(mutex_);
  reconcile(ref);
  const Event event = ledger_.plan_remove(ref, options);
  write(event, nullptr);
  return event.seq;
}

std::vector<Header> FilesystemRepository::list(const ListFilter& filter) {
  const std::lock_guard lock(mutex_);
  return ledger_.list(filter);
}

std::vector<Event> FilesystemRepository::history(const Ref& ref, const HistoryRange& range) {
  const auto replay = feed_.watch({ref.org, ref.type, ref.name}, range.since_seq);
  std::vector<Event> events;
  while (events.size() != range.limit) {
    auto event = replay->next(std::chrono::milliseconds(0));
    if (!event) break;
    if (event->ref == ref) events.push_back(std::move(*event));
  }
  return events;
}

std::unique_ptr<Watch> FilesystemRepository::watch(const WatchFilter& filter, std::optional<std::int64_t> since) {
  return feed_.watch(filter, since);
}

// Logs whatever it takes for the ledger to agree with the file.
void FilesystemRepository::reconcile(const Ref& ref, IfInvalid if_invalid) {
  const auto stamp = tree_.settled_stamp(ref);
  if (const auto known = stamps_.find(ref); known != stamps_.end()) {
    if (known->second == stamp) return;
    stamps_.erase(known);
  }
  const auto text = read_file(tree_.path_of(ref));
  auto body = text ? json::try_parse(*text) : std::nullopt;
  const WriteOptions outside{.parent_version = ledger_.hash_of(ref), .actor = "fs", .source = "fs"};
  if (body) {
    if (const auto event = ledger_.plan_put(ref, json::version_hash(*body), outside)) {
      commit(*event, std::move(*body));
    } else {
      ledger_.set_body(ref, std::move(*body));
    }
  } else if (outside.parent_version && (!text || if_invalid == IfInvalid::drop_item)) {
    commit(ledger_.plan_remove(ref, outside), nullptr);
  }
  if (stamp && text) stamps_.emplace(ref, *stamp);
}

void FilesystemRepository::write(const Event& event, json::Value body) {
  open_log().check_intact();
  const std::filesystem::path path = tree_.path_of(event.ref);
  set_file(path, event.hash ? &body : nullptr);
  try {
    commit(event, std::move(body));
  } catch (const std::exception&) {
    // Should this fail as well, the next sweep logs the file as it is.
    const Item* before = ledger_.find(event.ref);
    set_file(path, before ? &before->body : nullptr);
    throw;
  }
}

void FilesystemRepository::commit(const Event& event, json::Value body) {
  open_log().append(event);
  ledger_.apply(event, std::move(body));
  feed_.publish(log_->end());
}

LogFile& FilesystemRepository::open_log() {
  if (log_) return *log_;
  LogFile::check_format(tree_);
  log_.emplace(tree_, [&](const Event&) {
    throw Unavailable(fmt::format("Another repository has written to {}. Open it again.", tree_.root().string()));
  });
  monitor_.sweep_soon();  // The root may be new.
  return *log_;
}

std::set<Ref> FilesystemRepository::filed_or_logged() {
  const std::vector<Ref> filed = tree_.refs();
  std::set<Ref> refs(filed.begin(), filed.end());
  for (Header& header : list({})) refs.insert(std::move(header.ref));
  return refs;
}

void FilesystemRepository::follow_outside_edits() {
  std::string reported;
  while (const auto suspects = monitor_.wait()) {
    std::string failure;
    for (const Ref& ref : suspects->everything ? filed_or_logged() : suspects->refs) {
      try {
        const std::lock_guard lock(mutex_);
        reconcile(ref);
      } catch (const std::exception& error) {
        failure = error.what();
      }
    }
    if (!failure.empty() && failure != reported) log::warn("Cannot record an outside edit yet: {}", failure);
    if (!failure.empty() || suspects->everything) reported = failure;
  }
}

}  // namespace lockstep::repository
