#include "engine/metadata/audit.h"

#include "base/crypto.h"
#include "store/items.h"

namespace lockstep::engine {

sql::Statement audit_entry(const View& view, const repository::Ref& ref, std::string_view operation,
                           std::string_view code, std::string_view note) {
  const std::string_view scope = store::scope_of(ref.org);
  return {
      "INSERT INTO sys_metadata_audit (id, organization_id, type, name, ordinal, operation, outcome, code, lock_state, "
      "note, actor, occurred_at) "
      "VALUES ($1, $2, $3, $4, (SELECT coalesce(max(ordinal), 0) + 1 FROM sys_metadata_audit WHERE type = $3 AND name "
      "= $4), $5, $6, $7, $8, $9, $10, $11)",
      {base::new_id(), sql::or_null(scope), ref.type, ref.name, operation, code == "ok" ? "allowed" : "denied",
       base::lower(code), lock_of(view.catalog().item(ref.type, ref.name), scope).state,
       base::is_storable(note) ? sql::or_null(note) : sql::Param(), view.caller().user_id(), base::now()}};
}

json::Object get_audit(View& view, const ItemPath& path, std::int64_t limit) {
  const repository::Ref ref = ref_for(view.caller(), path);
  const std::vector<store::Rows> found =
      view.query({{"SELECT id, occurred_at, actor, operation, outcome, code, lock_state, note FROM sys_metadata_audit "
                   "WHERE type = $1 AND name = $2 AND coalesce(organization_id, '') IN ('', $3) ORDER BY ordinal DESC, "
                   "id LIMIT $4",
                   {ref.type, ref.name, store::scope_of(ref.org), limit}}});
  const bool shows_notes = may_see_drafts(view.caller());  // They may name fields that are hidden from others.
  json::Array events;
  for (const store::Row row : found.front()) {
    events.emplace_back(json::Object{{"id", row[0]},
                                     {"occurredAt", row[1]},
                                     {"actor", row[2]},
                                     {"operation", row[3]},
                                     {"outcome", row[4]},
                                     {"code", row[5]},
                                     {"lockState", row[6]},
                                     {"note", shows_notes ? row[7] : std::nullopt}});
  }
  return {{"events", std::move(events)}};
}

}  // namespace lockstep::engine
