#include "app/secret_key.h"

#include <cerrno>
#include <filesystem>
#include <fstream>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "base/crypto.h"
#include "base/scope_exit.h"

namespace lockstep::app {
namespace {

void require(bool succeeded, const std::string& path) {
  if (succeeded) return;
  throw std::runtime_error(fmt::format("cannot use the key file {}: {}", path, std::generic_category().message(errno)));
}

// The file appears whole or not at all, and is on disk before any secret rests on it.
void create_key_file(const std::string& path) {
  std::string draft = path + ".XXXXXX";
  const int file = mkostemp(draft.data(), O_CLOEXEC);
  require(file >= 0, path);
  const int folder = open(std::filesystem::absolute(path).parent_path().c_str(), O_RDONLY | O_CLOEXEC);
  const base::ScopeExit clean_up([&] {
    close(file);
    close(folder);
    unlink(draft.c_str());
  });
  const std::string text = base::hex(base::random_bytes(32)) + "\n";
  require(write(file, text.data(), text.size()) == std::ssize(text) && fsync(file) == 0, path);
  require((link(draft.c_str(), path.c_str()) == 0 || errno == EEXIST) && fsync(folder) == 0, path);
}

}  // namespace

model::SecretKey key_beside(const std::string& database_path) {
  const std::string path = database_path + ".key";
  if (!std::filesystem::exists(path)) create_key_file(path);
  std::ifstream file(path);
  require(file.is_open(), path);
  std::string hex;
  file >> hex;
  std::optional<model::SecretKey> key = model::SecretKey::parse(hex);
  if (!key) throw std::runtime_error(fmt::format("the key file {} does not hold 64 hex digits", path));
  return std::move(*key);
}

}  // namespace lockstep::app
