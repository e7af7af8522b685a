#pragma once

#include "sql/statement.h"

// The one row of lockstep_installation.
namespace lockstep::store::installation_table {

// It fixes the first admin's id, so that seed rows can be theirs before they sign up.
sql::Statement insert(int format);

sql::Statement select_format();
sql::Statement set_format(int format);

sql::Statement select_first_admin_id();

// The same, but it gives no row if anything of a user with that id is there.
sql::Statement select_unused_first_admin_id();

}  // namespace lockstep::store::installation_table
