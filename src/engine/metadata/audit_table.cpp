#include "engine/metadata/audit_table.h"

#include <fmt/core.h>

#include "store/column_list.h"
#include "store/items.h"

namespace lockstep::engine::audit_table {
namespace {

constexpr store::ColumnList kColumns{"id, occurred_at, actor, operation, outcome, code, lock_state, note"};

}  // namespace

sql::Statement insert(const repository::Ref& ref, const AuditEvent& event) {
  return {fmt::format("INSERT INTO sys_metadata_audit (type, name, organization_id, {}, ordinal) "
                      "VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, "
                      "(SELECT coalesce(max(ordinal), 0) + 1 FROM sys_metadata_audit WHERE type = $1 AND name = $2))",
                      kColumns.list()),
          {ref.type, ref.name, sql::or_null(store::scope_of(ref.org)), event.id, event.occurred_at, event.actor,
           event.operation, event.outcome, event.code, event.lock_state, event.note}};
}

sql::Statement select(const repository::Ref& ref, std::int64_t limit) {
  return {fmt::format("SELECT {} FROM sys_metadata_audit WHERE type = $1 AND name = $2 "
                      "AND coalesce(organization_id, '') IN ('', $3) ORDER BY ordinal DESC, id LIMIT $4",
                      kColumns.list()),
          {ref.type, ref.name, store::scope_of(ref.org), limit}};
}

AuditEvent read(const store::Row& row) {
  return {.id = row.text(kColumns["id"]),
          .occurred_at = row.text(kColumns["occurred_at"]),
          .actor = row.optional_text(kColumns["actor"]),
          .operation = row.text(kColumns["operation"]),
          .outcome = row.text(kColumns["outcome"]),
          .code = row.text(kColumns["code"]),
          .lock_state = row.text(kColumns["lock_state"]),
          .note = row.optional_text(kColumns["note"])};
}

}  // namespace lockstep::engine::audit_table
