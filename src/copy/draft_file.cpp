#include "copy/draft_file.h"

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <stdexcept>
#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/scope_exit.h"

namespace lockstep::copy {
namespace {

bool is_named(int descriptor, const std::string& path) {
  struct stat held {};
  struct stat named {};
  return fstat(descriptor, &held) == 0 && lstat(path.c_str(), &named) == 0 && held.st_ino == named.st_ino;
}

bool rename_if_free(const std::string& from, const std::string& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return true;
  // NFS has no such rename.
  return errno == EINVAL && link(from.c_str(), to.c_str()) == 0 && unlink(from.c_str()) == 0;
}

}  // namespace

// Only whoever holds the lock of the file with the draft's name may remove that name.
DraftFile::DraftFile(std::string path) : path_(std::move(path)), draft_(draft_path(path_)) {
  for (;;) {
    descriptor_ = open(draft_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    const bool is_new = descriptor_ >= 0;
    if (!is_new && errno == EEXIST) descriptor_ = open(draft_.c_str(), O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    require(descriptor_ >= 0);
    const bool is_locked = flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
    const bool is_ours = is_locked && is_named(descriptor_, draft_);
    if (is_ours && is_new) return;
    const base::ScopeExit let_go([this] { close(descriptor_); });
    if (!is_locked) throw std::runtime_error(fmt::format("another copy is writing {}; wait for it to end", path_));
    if (is_ours) require(unlink(draft_.c_str()) == 0);
  }
}

DraftFile::~DraftFile() {
  if (!is_published_) unlink(draft_.c_str());
  close(descriptor_);
}

void DraftFile::append(std::string_view bytes) {
  require(write(descriptor_, bytes.data(), bytes.size()) == std::ssize(bytes));
}

void DraftFile::publish() {
  require(fsync(descriptor_) == 0);
  if (is_vacant(path_)) unlink(path_.c_str());
  require(rename_if_free(draft_, path_));
  is_published_ = true;
  const int folder = open(std::filesystem::absolute(path_).parent_path().c_str(), O_RDONLY | O_CLOEXEC);
  if (folder < 0) return;  // A folder may take files without letting us list them.
  const base::ScopeExit let_go([folder] { close(folder); });
  require(fsync(folder) == 0);
}

void DraftFile::require(bool succeeded) const {
  if (succeeded) return;
  throw std::runtime_error(fmt::format("cannot write {}: {}", path_, std::generic_category().message(errno)));
}

bool is_vacant(const std::string& path) {
  struct stat found {};
  return lstat(path.c_str(), &found) != 0 || (S_ISREG(found.st_mode) && found.st_size == 0);
}

}  // namespace lockstep::copy
