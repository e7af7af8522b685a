#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "repository/repository.h"
#include "sql/statement.h"
#include "store/rows.h"

// Reading sys_metadata and sys_metadata_history. item_change.h writes them.
namespace lockstep::store {

enum class ItemState { active, draft, packaged };

std::string_view name_of(ItemState state);

// An organization's id as the tables' indexes have it: empty for the environment.
std::string_view scope_of(std::string_view org);
std::string org_of(std::string_view scope);

// A saved row, with the event that wrote it. Its hash is computed from its body, so it follows an edit by hand.
struct SavedItem : repository::Item {
  ItemState state = ItemState::active;
  std::string package_id;
  std::int64_t version = 0;  // Of that event.
};

// These give live and draft rows for read_saved(), by type, name and scope.
sql::Statement select_saved(const repository::Ref& ref);
sql::Statement select_saved_in_package(std::string_view package_id);
sql::Statement select_live();

// Those that pass `condition`, which calls the table `m`. It is for this folder alone.
sql::Statement select_saved(std::string_view condition, std::vector<sql::Param> params);

// The drafts of the environment and of one organization. An empty type or name matches all.
sql::Statement select_drafts(std::string_view organization, std::string_view type, std::string_view name);

SavedItem read_saved(const Row& row);

// The version that was live when a draft began: empty text for none. The select gives null if it cannot have moved.
sql::Statement set_draft_base(const repository::Ref& ref, const std::string& version);
sql::Statement select_draft_base(const repository::Ref& ref);

// The row of a `package` item, whether it was saved or came with an artifact.
struct PackageRow {
  json::Value body;  // Null if someone stored text that is not JSON.
  bool is_packaged = false;
  std::string created_at;
  std::string updated_at;
};

// By id. An empty one matches all.
sql::Statement select_packages(std::string_view id);
PackageRow read_package(const Row& row);

// A row of the history.
struct Recorded : repository::Event {
  std::string id;  // Random, so it tells this event from one with the same seq in another history.
  bool is_draft = false;
  std::string package_id;
};

enum class DraftEvents { included, left_out };

// Oldest first, without bodies.
sql::Statement select_history(const repository::Ref& ref, const repository::HistoryRange& range, DraftEvents drafts);
sql::Statement select_events(std::string_view org, std::int64_t from_seq, std::size_t limit);
sql::Statement select_last_event(std::string_view org);
Recorded read_event(const Row& row);

// Events followed by their bodies: the one of this version, the newest two up to it, and one with this hash.
sql::Statement select_version(const repository::Ref& ref, std::int64_t version);
sql::Statement select_last_two(const repository::Ref& ref, std::int64_t up_to, DraftEvents drafts);
sql::Statement select_by_hash(const repository::Ref& ref, std::string_view hash);
std::optional<json::Value> read_body(const Row& row);  // Nothing for a tombstone.

}  // namespace lockstep::store
