#include "store/items.h"

#include <array>
#include <limits>

#include <fmt/core.h>

#include "json/canonical.h"
#include "json/parse.h"
#include "store/column_list.h"

namespace lockstep::store {
namespace {

constexpr ColumnList kSavedColumns{
    "m.organization_id, m.type, m.name, m.state, m.package_id, m.metadata, m.updated_by, m.updated_at, m.version, "
    "h.event_seq, h.previous_checksum, h.change_note"};
constexpr ColumnList kPackageColumns{"state, metadata, created_at, updated_at"};
constexpr ColumnList kEventColumns{
    "event_seq, operation_type, organization_id, type, name, checksum, previous_checksum, version, recorded_by, "
    "change_note, recorded_at, source, id, state, package_id"};
constexpr ColumnList kEventAndBodyColumns = kEventColumns.followed_by("metadata");

constexpr std::string_view kOfItem = "type = $1 AND name = $2 AND coalesce(organization_id, '') = $3";

std::string_view draft_condition(DraftEvents drafts) {
  return drafts == DraftEvents::included ? "" : " AND state <> 'draft'";
}

base::Instant instant_in(const Row& row, std::size_t column) {
  return base::parse_instant(row.text(column)).value_or(base::Instant());
}

sql::Statement select_with_body(const repository::Ref& ref, std::string_view condition, sql::Param param) {
  return {fmt::format("SELECT {} FROM sys_metadata_history WHERE {} AND {} ORDER BY version DESC LIMIT 2",
                      kEventAndBodyColumns.list(), kOfItem, condition),
          {ref.type, ref.name, scope_of(ref.org), std::move(param)}};
}

}  // namespace

std::string_view name_of(ItemState state) {
  constexpr std::array kNames{"active", "draft", "packaged"};
  return kNames.at(static_cast<std::size_t>(state));
}

std::string_view scope_of(std::string_view org) { return org == repository::kEnvironment ? "" : org; }

std::string org_of(std::string_view scope) { return std::string(scope.empty() ? repository::kEnvironment : scope); }

sql::Statement select_saved(std::string_view condition, std::vector<sql::Param> params) {
  return {fmt::format("SELECT {} FROM sys_metadata AS m LEFT JOIN sys_metadata_history AS h "
                      "ON h.type = m.type AND h.name = m.name AND h.version = m.version "
                      "AND coalesce(h.organization_id, '') = coalesce(m.organization_id, '') "
                      "WHERE m.state <> 'packaged' AND {} ORDER BY m.type, m.name, coalesce(m.organization_id, '')",
                      kSavedColumns.list(), condition),
          std::move(params)};
}

sql::Statement select_saved(const repository::Ref& ref) {
  return select_saved("m.type = $1 AND m.name = $2 AND coalesce(m.organization_id, '') = $3",
                      {ref.type, ref.name, scope_of(ref.org)});
}

sql::Statement select_saved_in_package(std::string_view package_id) {
  return select_saved("m.package_id = $1", {package_id});
}

sql::Statement select_live() { return select_saved("m.state = 'active'", {}); }

sql::Statement select_drafts(std::string_view organization, std::string_view type, std::string_view name) {
  return select_saved(
      "m.state = 'draft' AND coalesce(m.organization_id, '') IN ('', $1) "
      "AND ($2 = '' OR m.type = $2) AND ($3 = '' OR m.name = $3)",
      {organization, type, name});
}

SavedItem read_saved(const Row& row) {
  SavedItem item;
  item.ref = {org_of(row.text(kSavedColumns["organization_id"])), row.text(kSavedColumns["type"]),
              row.text(kSavedColumns["name"])};
  item.state = row[kSavedColumns["state"]] == "draft" ? ItemState::draft : ItemState::active;
  item.package_id = row.text(kSavedColumns["package_id"]);
  item.body = json::try_parse(row.text(kSavedColumns["metadata"])).value_or(nullptr);
  item.hash = json::version_hash(item.body);
  item.authored_by = row.optional_text(kSavedColumns["updated_by"]);
  item.authored_at = instant_in(row, kSavedColumns["updated_at"]);
  item.seq = row.integer(kSavedColumns["event_seq"]);
  item.parent_hash = row.optional_text(kSavedColumns["previous_checksum"]);
  item.message = row.optional_text(kSavedColumns["change_note"]);
  item.version = row.integer(kSavedColumns["version"]);
  return item;
}

sql::Statement set_draft_base(const repository::Ref& ref, const std::string& version) {
  return {fmt::format("UPDATE sys_metadata SET base_checksum = $4 WHERE {} AND state = 'draft'", kOfItem),
          {ref.type, ref.name, scope_of(ref.org), version}};
}

// For a draft from format 5 it is the parent of the first live event that follows the draft's first.
sql::Statement select_draft_base(const repository::Ref& ref) {
  return {
      fmt::format("SELECT coalesce(base_checksum, (SELECT coalesce(previous_checksum, '') FROM sys_metadata_history "
                  "WHERE {0} AND state <> 'draft' AND version > (SELECT max(version) FROM sys_metadata_history "
                  "WHERE {0} AND state = 'draft' AND previous_checksum IS NULL) ORDER BY version LIMIT 1)) "
                  "FROM sys_metadata WHERE {0} AND state = 'draft'",
                  kOfItem),
      {ref.type, ref.name, scope_of(ref.org)}};
}

sql::Statement select_packages(std::string_view id) {
  return {fmt::format("SELECT {} FROM sys_metadata WHERE type = 'package' AND state <> 'draft' "
                      "AND ($1 = '' OR name = $1) ORDER BY name",
                      kPackageColumns.list()),
          {id}};
}

PackageRow read_package(const Row& row) {
  return {.body = json::try_parse(row.text(kPackageColumns["metadata"])).value_or(nullptr),
          .is_packaged = row[kPackageColumns["state"]] == "packaged",
          .created_at = row.text(kPackageColumns["created_at"]),
          .updated_at = row.text(kPackageColumns["updated_at"])};
}

sql::Statement select_history(const repository::Ref& ref, const repository::HistoryRange& range, DraftEvents drafts) {
  constexpr std::size_t kAll = std::numeric_limits<std::int64_t>::max();
  return {fmt::format("SELECT {} FROM sys_metadata_history WHERE {} AND event_seq > $4{} ORDER BY version LIMIT $5",
                      kEventColumns.list(), kOfItem, draft_condition(drafts)),
          {ref.type, ref.name, scope_of(ref.org), range.since_seq, std::min(range.limit.value_or(kAll), kAll)}};
}

sql::Statement select_events(std::string_view org, std::int64_t from_seq, std::size_t limit) {
  return {fmt::format("SELECT {} FROM sys_metadata_history WHERE coalesce(organization_id, '') = $1 AND event_seq >= "
                      "$2 ORDER BY event_seq LIMIT {}",
                      kEventColumns.list(), limit),
          {scope_of(org), from_seq}};
}

sql::Statement select_last_event(std::string_view org) {
  return {fmt::format("SELECT {} FROM sys_metadata_history WHERE coalesce(organization_id, '') = $1 ORDER BY event_seq "
                      "DESC LIMIT 1",
                      kEventColumns.list()),
          {scope_of(org)}};
}

Recorded read_event(const Row& row) {
  Recorded event;
  event.seq = row.integer(kEventColumns["event_seq"]);
  event.op = repository::op_named(row.text(kEventColumns["operation_type"])).value_or(repository::Op::update);
  event.ref = {org_of(row.text(kEventColumns["organization_id"])), row.text(kEventColumns["type"]),
               row.text(kEventColumns["name"])};
  event.hash = row.optional_text(kEventColumns["checksum"]);
  event.parent_hash = row.optional_text(kEventColumns["previous_checksum"]);
  event.version = row.integer(kEventColumns["version"]);
  event.actor = row.optional_text(kEventColumns["recorded_by"]);
  event.message = row.optional_text(kEventColumns["change_note"]);
  event.ts = instant_in(row, kEventColumns["recorded_at"]);
  event.source = row.text(kEventColumns["source"]);
  event.id = row.text(kEventColumns["id"]);
  event.is_draft = row[kEventColumns["state"]] == "draft";
  event.package_id = row.text(kEventColumns["package_id"]);
  return event;
}

sql::Statement select_version(const repository::Ref& ref, std::int64_t version) {
  return select_with_body(ref, "version = $4", version);
}

sql::Statement select_last_two(const repository::Ref& ref, std::int64_t up_to, DraftEvents drafts) {
  return select_with_body(ref, fmt::format("version <= $4{}", draft_condition(drafts)), up_to);
}

sql::Statement select_by_hash(const repository::Ref& ref, std::string_view hash) {
  return select_with_body(ref, "checksum = $4 AND state <> 'draft'", hash);
}

std::optional<json::Value> read_body(const Row& row) {
  const std::optional<std::string_view> text = row[kEventAndBodyColumns["metadata"]];
  return text ? json::try_parse(*text) : std::nullopt;
}

}  // namespace lockstep::store
