#include "engine/metadata/audit.h"

#include "base/crypto.h"
#include "base/text.h"
#include "engine/metadata/audit_table.h"
#include "store/items.h"

namespace lockstep::engine {

sql::Statement audit_entry(const View& view, const repository::Ref& ref, std::string_view operation,
                           std::string_view code, std::string_view note) {
  audit_table::AuditEvent event{
      .id = base::new_id(),
      .occurred_at = base::format_instant(view.now()),
      .actor = view.caller().user_id(),
      .operation = std::string(operation),
      .outcome = code == "ok" ? "allowed" : "denied",
      .code = base::lower(code),
      .lock_state = lock_of(view.catalog().item(ref.type, ref.name), store::scope_of(ref.org)).state};
  if (!note.empty() && base::is_storable(note)) event.note = std::string(note);
  return audit_table::insert(ref, event);
}

json::Object get_audit(View& view, const ItemPath& path, std::int64_t limit) {
  const std::vector<store::Rows> found = view.query({audit_table::select(ref_for(view.caller(), path), limit)});
  const bool shows_notes = may_see_drafts(view.caller());  // They may name fields that are hidden from others.
  json::Array events;
  for (const store::Row row : found.front()) {
    const audit_table::AuditEvent event = audit_table::read(row);
    events.emplace_back(json::Object{{"id", event.id},
                                     {"occurredAt", event.occurred_at},
                                     {"actor", event.actor},
                                     {"operation", event.operation},
                                     {"outcome", event.outcome},
                                     {"code", event.code},
                                     {"lockState", event.lock_state},
                                     {"note", shows_notes ? event.note : std::nullopt}});
  }
  return {{"events", std::move(events)}};
}

}  // namespace lockstep::engine
