#include "store/item_change.h"

#include "base/crypto.h"
#include "json/canonical.h"
#include "json/write.h"

namespace lockstep::store {
namespace {

using repository::Op;
using repository::Ref;

sql::Statement upsert(const SavedItem& item) {
  return {
      "INSERT INTO sys_metadata (id, type, name, organization_id, state, package_id, metadata, checksum, version, "
      "updated_by, created_at, updated_at) "
      "VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $11) "
      "ON CONFLICT (type, name, state, (coalesce(organization_id, ''))) DO UPDATE SET package_id = "
      "excluded.package_id, "
      "metadata = excluded.metadata, checksum = excluded.checksum, version = excluded.version, updated_by = "
      "excluded.updated_by, "
      "updated_at = excluded.updated_at",
      {base::new_id(), item.ref.type, item.ref.name, sql::or_null(scope_of(item.ref.org)), name_of(item.state),
       sql::or_null(item.package_id), json::to_string(item.body), item.hash, item.version, item.authored_by,
       item.authored_at}};
}

constexpr std::string_view kWhereRow =
    " WHERE type = $1 AND name = $2 AND state = $3 AND coalesce(organization_id, '') = $4";

}  // namespace

const ItemChange::Current& ItemChange::current(const Ref& ref) { return loaded(ref); }

void ItemChange::load(std::span<const Ref> refs) {
  std::vector<const Ref*> wanted;
  sql::Statements reads;
  for (const Ref& ref : refs) {
    if (items_.contains(ref)) continue;
    wanted.push_back(&ref);
    reads.push_back(select_saved(ref));
    reads.push_back(
        {"SELECT (SELECT max(version) FROM sys_metadata_history WHERE type = $1 AND name = $2 AND "
         "coalesce(organization_id, '') = $3), "
         "(SELECT event_seq FROM sys_metadata_history WHERE coalesce(organization_id, '') = $3 ORDER BY event_seq DESC "
         "LIMIT 1)",
         {ref.type, ref.name, scope_of(ref.org)}});
  }
  if (wanted.empty()) return;

  const std::vector<Rows> results = transaction_.round(reads);
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    Current& item = items_[*wanted[i]];
    for (const Row row : results[2 * i]) {
      SavedItem saved = read_saved(row);
      (saved.state == ItemState::draft ? item.draft : item.live) = std::move(saved);
    }
    item.last_version = results[2 * i + 1][0].integer(0);
    last_seqs_.try_emplace(wanted[i]->org, results[2 * i + 1][0].integer(1));
  }
}

void ItemChange::require_version(const Ref& ref, ItemState state, const std::optional<std::string>& hash) {
  const std::optional<SavedItem>& row = current(ref).row(state);
  const std::optional<std::string> actual = row ? std::optional(row->hash) : std::nullopt;
  if (actual != hash) throw repository::Conflict(ref, hash, actual);
}

const SavedItem& ItemChange::put(const Ref& ref, ItemState state, const json::Value& body,
                                 const std::string& package_id, const Note& note) {
  Current& item = loaded(ref);
  std::optional<SavedItem>& row = state == ItemState::draft ? item.draft : item.live;
  std::string hash = json::version_hash(body);
  if (row && row->hash == hash && note.op != Op::publish) {
    // Touching the row binds it to the package, and puts right whatever was derived from it and edited by hand.
    row->package_id = package_id;
    statements_.push_back({"UPDATE sys_metadata SET package_id = $5, checksum = $6" + std::string(kWhereRow),
                           {ref.type, ref.name, name_of(state), scope_of(ref.org), sql::or_null(package_id), hash}});
    return *row;
  }
  const std::optional<std::string> parent = row ? std::optional(row->hash) : std::nullopt;
  const std::int64_t seq = record(ref, state, &body, parent, note, package_id);
  row = SavedItem{{{ref, std::move(hash), parent, note.actor, now_, note.message, seq}, body},
                  state,
                  package_id,
                  item.last_version};
  statements_.push_back(upsert(*row));
  return *row;
}

std::int64_t ItemChange::remove(const Ref& ref, const Note& note) {
  const std::string parent = std::exchange(loaded(ref).live, std::nullopt).value().hash;
  delete_row(ref, ItemState::active);
  return record(ref, ItemState::active, nullptr, parent, note);
}

void ItemChange::discard_draft(const Ref& ref) {
  loaded(ref).draft.reset();
  delete_row(ref, ItemState::draft);
}

void ItemChange::put_packaged(std::string_view type, std::string_view name, const json::Value& body,
                              const std::string& package_id) {
  const Ref ref{org_of(""), std::string(type), std::string(name)};
  statements_.push_back(upsert(
      {{{.ref = ref, .hash = json::version_hash(body), .authored_at = now_}, body}, ItemState::packaged, package_id}));
}

void ItemChange::remove_packaged(std::string_view type, std::string_view name) {
  delete_row({org_of(""), std::string(type), std::string(name)}, ItemState::packaged);
}

std::int64_t ItemChange::record(const Ref& ref, ItemState state, const json::Value* body,
                                const std::optional<std::string>& parent_hash, const Note& note,
                                std::string_view package_id) {
  const std::int64_t version = ++loaded(ref).last_version;
  const std::int64_t seq = ++last_seqs_.at(ref.org);
  const Op op = body == nullptr ? Op::remove : note.op.value_or(parent_hash ? Op::update : Op::create);
  statements_.push_back(
      {"INSERT INTO sys_metadata_history (id, organization_id, event_seq, type, name, version, state, operation_type, "
       "metadata, checksum, "
       "previous_checksum, change_note, source, recorded_by, recorded_at, package_id) "
       "VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)",
       {base::new_id(), sql::or_null(scope_of(ref.org)), seq, ref.type, ref.name, version, name_of(state),
        repository::name_of(op), body == nullptr ? sql::Param() : json::to_string(*body),
        body == nullptr ? sql::Param() : json::version_hash(*body), parent_hash, note.message, note.source, note.actor,
        now_, sql::or_null(package_id)}});
  return seq;
}

ItemChange::Current& ItemChange::loaded(const Ref& ref) {
  load({&ref, 1});
  return items_.at(ref);
}

void ItemChange::delete_row(const Ref& ref, ItemState state) {
  statements_.push_back(
      {"DELETE FROM sys_metadata" + std::string(kWhereRow), {ref.type, ref.name, name_of(state), scope_of(ref.org)}});
}

}  // namespace lockstep::store
