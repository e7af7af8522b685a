#pragma once

#include <memory>
#include <optional>

#include "auth/credential.h"
#include "auth/principal.h"
#include "store/change_log.h"

namespace lockstep::replica {

struct LoadedPrincipal {
  std::shared_ptr<const auth::Principal> principal;
  store::Cursor as_of;  // The head of the log in the snapshot that it was read in.
};

// One statement, of bounded cost.
sql::Statement load_principal(sql::Dialect dialect, const auth::Credential& credential);

// What a session of this user would have.
sql::Statement load_principal_of_user(sql::Dialect dialect, std::string_view user_id);

// Nothing if the credential is unknown or revoked, or its user is banned or belongs to no organization.
std::optional<LoadedPrincipal> read_principal(const store::Rows& rows);

}  // namespace lockstep::replica
