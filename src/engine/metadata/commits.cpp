#include "engine/metadata/commits.h"

#include <algorithm>

#include <fmt/core.h>

#include "api/refusal.h"
#include "base/crypto.h"
#include "base/text.h"
#include "engine/metadata/audit.h"
#include "engine/metadata/commit_table.h"
#include "engine/metadata/metadata_errors.h"
#include "engine/metadata/packages.h"

namespace lockstep::engine {
namespace {

using repository::Ref;

constexpr const char* kCommitSource = "packages";

// Gives the commit's id. One with a parent undoes that.
std::string add_commit(const View& view, MetadataChange& change, std::string_view package, const json::Array& items,
                       std::string_view parent, const std::optional<std::string>& message) {
  std::string id = base::new_id();
  change.add({commit_table::insert({id, package, parent, message, items, change.note().actor, view.now()})});
  return id;
}

// What a commit must remember of an item in order to be undone.
json::Object state_before(MetadataChange& change, const Ref& ref) {
  const std::optional<store::SavedItem>& live = change.items().current(ref).live;
  json::Object item = entry_for(ref);
  item.set("existedBefore", live.has_value());
  item.set("prevVersion", live ? json::Value(live->version) : nullptr);
  if (!store::scope_of(ref.org).empty()) item.set("organizationId", ref.org);
  return item;
}

json::Object failure(const Ref& ref, std::string_view code, const std::string& message) {
  json::Object entry = entry_for(ref);
  entry.set("error", message);
  entry.set("code", code);
  return entry;
}

json::Object failure(const Ref& ref, const Error& error) {
  json::Object entry = failure(ref, error.code().name, error.what());
  if (const auto* refusal = dynamic_cast<const api::Refusal*>(&error))
    entry.set("issues", refusal->details()["issues"]);
  return entry;
}

std::vector<Ref> drafts_of(MetadataChange& change, std::string_view package) {
  std::vector<Ref> drafts;
  for (const store::SavedItem& member : load_members(change, package)) {
    if (member.state == store::ItemState::draft) drafts.push_back(member.ref);
  }
  std::ranges::stable_sort(drafts, {}, [](const Ref& ref) { return require_type(ref.type).load_order; });
  return drafts;
}

json::Object publish_report(std::string_view outcome, const json::Array& published, const json::Array& failed) {
  return {{"success", outcome == "published"}, {"outcome", outcome},     {"publishedCount", published.size()},
          {"failedCount", failed.size()},      {"published", published}, {"failed", failed}};
}

json::Object commit_refusal(const std::vector<Ref>& drafts, const std::map<Ref, json::Object>& failures) {
  json::Array failed;
  for (const Ref& ref : drafts) {
    const auto own = failures.find(ref);
    failed.emplace_back(own != failures.end()
                            ? own->second
                            : failure(ref, "BATCH_ABORTED", "Another draft was refused, so none was published."));
  }
  return publish_report("refused", {}, failed);
}

json::Array misnamed_objects(const catalog::LiveItem& package, const std::vector<Ref>& drafts) {
  const std::string prefix = package.effective()->body()["manifest"]["namespace"].string() + "_";
  json::Array failed;
  for (const Ref& ref : drafts) {
    if (ref.type == "object" && prefix != "_" && !ref.name.starts_with(prefix)) {
      failed.emplace_back(
          failure(ref, "NAMESPACE_PREFIX", fmt::format("The objects of this package must be named {}…", prefix)));
    }
  }
  return failed;
}

// Gives the new commit's id, and adds what it did to `reverted`.
std::string undo(View& view, const ItemWrites& writes, MetadataChange& change, const std::string& package,
                 const json::Value& commit, json::Array& reverted) {
  const std::string message = "revert of commit " + commit["id"].string();
  json::Array items;
  for (const json::Value& item : commit["items"].array()) {
    const Ref ref{store::org_of(item["organizationId"].string()), item["type"].string(), item["name"].string()};
    items.emplace_back(state_before(change, ref));
    if (item["existedBefore"].is_true()) {
      writes.restore(view, change, ref, item["prevVersion"].integer().value_or(0), package, message);
    } else if (const std::optional<store::SavedItem>& live = change.items().current(ref).live) {
      require_in_package(*live, package);
      delete_live(view, change, ref, message);
    }
    reverted.emplace_back(entry_for(ref))
        .edit_object()
        .set("action", item["existedBefore"].is_true() ? "restored" : "removed");
  }
  return add_commit(view, change, package, items, commit["id"].string(), message);
}

// The commits from the newest back to this one.
json::Array commits_back_to(MetadataChange& change, std::string_view package, std::string_view id) {
  json::Array commits = commit_table::read_all(change.transaction().round({commit_table::select_all(package)}).front());
  const auto found =
      std::ranges::find_if(commits, [&](const json::Value& commit) { return commit["id"].string() == id; });
  if (found == commits.end())
    throw Error(errors::kCommitNotFound, fmt::format("The package '{}' has no commit '{}'.", package, id));
  commits.erase(found + 1, commits.end());
  return commits;
}

}  // namespace

json::Object publish_drafts(View& view, const ItemWrites& writes, std::string_view package,
                            const std::optional<std::string>& message, Force force) {
  require_package_writer(view);
  const catalog::LiveItem& item = require_package(view.catalog(), package);
  MetadataChange change(view, kCommitSource, force);
  const std::vector<Ref> drafts = drafts_of(change, package);
  if (drafts.empty()) return publish_report("nothing_to_publish", {}, {});
  if (const json::Array failed = misnamed_objects(item, drafts); !failed.empty())
    return publish_report("refused", {}, failed);

  json::Array items;
  json::Array published;
  std::map<Ref, json::Object> failures;
  for (const Ref& ref : drafts) {
    items.emplace_back(state_before(change, ref));
    try {
      const std::string& hash = writes.publish_draft(view, change, ref, message).hash;
      published.emplace_back(entry_for(ref)).edit_object().set("version", hash);
    } catch (const Unavailable&) {
      throw;
    } catch (const Error& error) {
      failures.emplace(ref, failure(ref, error));
    }
  }
  if (!failures.empty()) return commit_refusal(drafts, failures);

  json::Object report = publish_report("published", published, {});
  report.set("commitId", add_commit(view, change, package, items, "", message));
  try {
    change.commit();
  } catch (const api::Refusal& refusal) {
    // Only a table's refusal says whose it is. Any other is given for every draft.
    const Ref culprit{store::org_of(""), "object", refusal.details()["object"].string()};
    const bool is_a_draft = base::contains(drafts, culprit);
    for (const Ref& ref : drafts) {
      if (!is_a_draft || ref == culprit) failures.emplace(ref, failure(ref, refusal));
    }
    return commit_refusal(drafts, failures);
  }
  return change.with_warnings(report);
}

json::Object discard_drafts(View& view, std::string_view package) {
  require_package_writer(view);
  require_package(view.catalog(), package);
  MetadataChange change(view, kCommitSource);
  json::Array discarded;
  for (const Ref& ref : drafts_of(change, package)) {
    change.items().discard_draft(ref);
    change.add({audit_entry(view, ref, "delete", "ok", "draft")});
    discarded.emplace_back(entry_for(ref));
  }
  change.commit();
  return {{"success", !discarded.empty()},
          {"discardedCount", discarded.size()},
          {"failedCount", 0},
          {"discarded", discarded},
          {"failed", json::Array()}};
}

json::Object list_commits(View& view, std::string_view package) {
  require_package_reader(view);
  require_package(view.catalog(), package);
  return {{"commits", commit_table::read_all(view.query({commit_table::select_all(package)}).front())}};
}

json::Object revert_commit(View& view, const ItemWrites& writes, std::string_view package, std::string_view commit,
                           Force force) {
  require_package_writer(view);
  require_package(view.catalog(), package);
  MetadataChange change(view, kCommitSource, force);
  json::Array reverted;
  const std::string id =
      undo(view, writes, change, std::string(package), commits_back_to(change, package, commit).back(), reverted);
  change.commit();
  return change.with_warnings({{"success", true},
                               {"revertedCount", reverted.size()},
                               {"failedCount", 0},
                               {"reverted", reverted},
                               {"failed", json::Array()},
                               {"revertCommitId", id}});
}

json::Object roll_back_to_commit(View& view, const ItemWrites& writes, std::string_view package,
                                 std::string_view commit, Force force) {
  require_package_writer(view);
  require_package(view.catalog(), package);
  if (commit.empty()) throw Error(errors::kValidationError, "'commitId' must name the commit to go back to.");
  MetadataChange change(view, kCommitSource, force);
  json::Array later = commits_back_to(change, package, commit);
  later.pop_back();
  json::Array ids;
  json::Array reverted;
  for (const json::Value& each : later) {
    undo(view, writes, change, std::string(package), each, reverted);
    ids.push_back(each["id"]);
  }
  change.commit();
  return change.with_warnings({{"success", true}, {"revertedCommits", ids}, {"failed", json::Array()}});
}

}  // namespace lockstep::engine
