#include "engine/passwords.h"

#include "auth/password.h"
#include "base/error.h"
#include "base/text.h"

namespace lockstep::engine {

void Passwords::check(const std::string& password) {
  const std::size_t length = base::count_characters(password);
  if (length < 8) throw Error(errors::kPasswordTooShort, "A password needs at least 8 characters.");
  if (length > 128) throw Error(errors::kPasswordTooLong, "A password may have at most 128 characters.");
}

std::string Passwords::hash(const std::string& password) {
  std::string hashed;
  threads_.run([&] { hashed = auth::hash_password(password); });
  return hashed;
}

bool Passwords::verify(const std::string& hash, const std::string& password) {
  bool matches = false;
  threads_.run([&] { matches = auth::verify_password(hash, password); });
  return matches;
}

}  // namespace lockstep::engine
