#pragma once

#include <string>

// Argon2id. Each call takes tens of milliseconds and 19 MiB, so keep it off the loops.
namespace lockstep::auth {

// A string that holds the salt and the costs too.
std::string hash_password(const std::string& password);

// An empty hash matches nothing and takes as long as a real one, so timing does not tell which accounts exist.
bool verify_password(const std::string& hash, const std::string& password);

}  // namespace lockstep::auth
