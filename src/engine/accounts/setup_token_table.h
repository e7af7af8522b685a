#pragma once

#include <string>

#include "sql/statement.h"

// The statements of lockstep_setup_token, which holds the digests of the links that make a first admin.
namespace lockstep::engine::setup_token_table {

// Gives a row if there is such a token.
sql::Statement find(const std::string& digest);

sql::Statement insert(const std::string& digest);
sql::Statement remove_all();

}  // namespace lockstep::engine::setup_token_table
