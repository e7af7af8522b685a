#include "store/items.h"

#include <array>
#include <limits>

#include <fmt/core.h>

#include "json/canonical.h"
#include "json/parse.h"

namespace lockstep::store {
namespace {

constexpr std::string_view kEventColumns =
    "event_seq, operation_type, organization_id, type, name, checksum, previous_checksum, version, recorded_by, "
    "change_note, recorded_at, source, id, state, package_id";
constexpr std::size_t kBodyColumn = 15;

constexpr std::string_view kOfItem = "type = $1 AND name = $2 AND coalesce(organization_id, '') = $3";

std::optional<std::string> optional_text(const Row& row, std::size_t column) {
  return row[column] ? std::optional(row.text(column)) : std::nullopt;
}

base::Instant instant_in(const Row& row, std::size_t column) {
  return base::parse_instant(row.text(column)).value_or(base::Instant());
}

sql::Statement select_with_body(const repository::Ref& ref, std::string_view condition, sql::Param param) {
  return {fmt::format("SELECT {}, metadata FROM sys_metadata_history WHERE {} AND {} ORDER BY version DESC LIMIT 2",
                      kEventColumns, kOfItem, condition),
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
  return {
      fmt::format(
          "SELECT m.organization_id, m.type, m.name, m.state, m.package_id, m.metadata, m.updated_by, m.updated_at, "
          "h.event_seq, h.previous_checksum, h.change_note, m.version FROM sys_metadata AS m LEFT JOIN "
          "sys_metadata_history AS h "
          "ON h.type = m.type AND h.name = m.name AND coalesce(h.organization_id, '') = coalesce(m.organization_id, "
          "'') "
          "AND h.version = m.version WHERE m.state <> 'packaged' AND {} ORDER BY m.type, m.name, "
          "coalesce(m.organization_id, '')",
          condition),
      std::move(params)};
}

sql::Statement select_saved(const repository::Ref& ref) {
  return select_saved("m.type = $1 AND m.name = $2 AND coalesce(m.organization_id, '') = $3",
                      {ref.type, ref.name, scope_of(ref.org)});
}

SavedItem read_saved(const Row& row) {
  SavedItem item;
  item.ref = {org_of(row.text(0)), row.text(1), row.text(2)};
  item.state = row[3] == "draft" ? ItemState::draft : ItemState::active;
  item.package_id = row.text(4);
  item.body = json::try_parse(row.text(5)).value_or(nullptr);
  item.hash = json::version_hash(item.body);
  item.authored_by = optional_text(row, 6);
  item.authored_at = instant_in(row, 7);
  item.seq = row.integer(8);
  item.parent_hash = optional_text(row, 9);
  item.message = optional_text(row, 10);
  item.version = row.integer(11);
  return item;
}

sql::Statement select_history(const repository::Ref& ref, const repository::HistoryRange& range, bool with_drafts) {
  constexpr std::size_t kAll = std::numeric_limits<std::int64_t>::max();
  return {fmt::format("SELECT {} FROM sys_metadata_history WHERE {} AND event_seq > $4{} ORDER BY version LIMIT $5",
                      kEventColumns, kOfItem, with_drafts ? "" : " AND state <> 'draft'"),
          {ref.type, ref.name, scope_of(ref.org), range.since_seq, std::min(range.limit.value_or(kAll), kAll)}};
}

sql::Statement select_events(std::string_view org, std::int64_t from_seq, std::size_t limit) {
  return {fmt::format("SELECT {} FROM sys_metadata_history WHERE coalesce(organization_id, '') = $1 AND event_seq >= "
                      "$2 ORDER BY event_seq LIMIT {}",
                      kEventColumns, limit),
          {scope_of(org), from_seq}};
}

sql::Statement select_last_event(std::string_view org) {
  return {fmt::format("SELECT {} FROM sys_metadata_history WHERE coalesce(organization_id, '') = $1 ORDER BY event_seq "
                      "DESC LIMIT 1",
                      kEventColumns),
          {scope_of(org)}};
}

Recorded read_event(const Row& row) {
  Recorded event;
  event.seq = row.integer(0);
  event.op = repository::op_named(row.text(1)).value_or(repository::Op::update);
  event.ref = {org_of(row.text(2)), row.text(3), row.text(4)};
  event.hash = optional_text(row, 5);
  event.parent_hash = optional_text(row, 6);
  event.version = row.integer(7);
  event.actor = optional_text(row, 8);
  event.message = optional_text(row, 9);
  event.ts = instant_in(row, 10);
  event.source = row.text(11);
  event.id = row.text(12);
  event.is_draft = row[13] == "draft";
  event.package_id = row.text(14);
  return event;
}

sql::Statement select_version(const repository::Ref& ref, std::int64_t version) {
  return select_with_body(ref, "version = $4", version);
}

sql::Statement select_last_two(const repository::Ref& ref, std::int64_t up_to, bool with_drafts) {
  return select_with_body(ref, with_drafts ? "version <= $4" : "version <= $4 AND state <> 'draft'", up_to);
}

sql::Statement select_by_hash(const repository::Ref& ref, std::string_view hash) {
  return select_with_body(ref, "checksum = $4 AND state <> 'draft'", hash);
}

std::optional<json::Value> read_body(const Row& row) {
  return row[kBodyColumn] ? json::try_parse(row.text(kBodyColumn)) : std::nullopt;
}

}  // namespace lockstep::store
