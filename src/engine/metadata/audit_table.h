#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "repository/repository.h"
#include "sql/statement.h"
#include "store/rows.h"

// The statements of sys_metadata_audit.
namespace lockstep::engine::audit_table {

struct AuditEvent {
  std::string id;
  std::string occurred_at;
  std::optional<std::string> actor;
  std::string operation;
  std::string outcome;  // allowed or denied.
  std::string code;
  std::string lock_state;
  std::optional<std::string> note;
};

// It comes after all earlier events of the item's type and name.
sql::Statement insert(const repository::Ref& ref, const AuditEvent& event);

// Those of the ref's scope and of the environment, the newest first.
sql::Statement select(const repository::Ref& ref, std::int64_t limit);
AuditEvent read(const store::Row& row);

}  // namespace lockstep::engine::audit_table
