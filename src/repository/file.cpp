#include "repository/file.h"

#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace lockstep::repository {
namespace {

namespace fs = std::filesystem;

// Makes a system call again for as long as a signal interrupts it.
template <typename Call>
auto checked(const char* what, const fs::path& path, Call call) {
  while (true) {
    const auto result = call();
    if (result >= 0) return result;
    const std::error_code error(errno, std::generic_category());
    if (error != std::errc::interrupted) throw fs::filesystem_error(what, path, error);
  }
}

struct stat status_of(const Descriptor& fd, const fs::path& path) {
  struct stat status {};
  checked("cannot stat", path, [&] { return ::fstat(fd.get(), &status); });
  return status;
}

}  // namespace

Descriptor::~Descriptor() {
  if (fd_ >= 0) ::close(fd_);
}

File::File(fs::path path, int open_flags)
    : path_(std::move(path)),
      fd_(checked("cannot open", path_, [&] { return ::open(path_.c_str(), open_flags | O_CLOEXEC, 0666); })) {}

std::size_t File::size() const { return static_cast<std::size_t>(status_of(fd_, path_).st_size); }

bool File::is_in_place() const {
  const struct stat opened = status_of(fd_, path_);
  struct stat named {};
  return ::stat(path_.c_str(), &named) == 0 && named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

bool File::try_lock() {
  return checked("cannot lock", path_, [&] {
           const int result = ::flock(fd_.get(), LOCK_EX | LOCK_NB);
           return result < 0 && errno == EWOULDBLOCK ? 1 : result;
         }) == 0;
}

std::string File::read(std::size_t offset, std::size_t length) const {
  std::string bytes(length, '\0');
  std::size_t done = 0;
  while (done < length) {
    const auto count = checked("cannot read", path_, [&] {
      return ::pread(fd_.get(), &bytes[done], length - done, static_cast<off_t>(offset + done));
    });
    if (count == 0) break;
    done += static_cast<std::size_t>(count);
  }
  bytes.resize(done);
  return bytes;
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const auto count = checked("cannot write", path_, [&] { return ::write(fd_.get(), bytes.data(), bytes.size()); });
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void File::truncate(std::size_t size) {
  checked("cannot truncate", path_, [&] { return ::ftruncate(fd_.get(), static_cast<off_t>(size)); });
}

void File::sync() {
  checked("cannot sync", path_, [&] { return ::fsync(fd_.get()); });
}

std::optional<std::string> read_file(const fs::path& path) {
  if (!fs::is_regular_file(path)) return std::nullopt;
  try {
    const File file(path, O_RDONLY);
    return file.read(0, file.size());
  } catch (const fs::filesystem_error& error) {
    if (error.code() == std::errc::no_such_file_or_directory) return std::nullopt;
    throw;
  }
}

void sync_directory(const fs::path& path) { File(path, O_RDONLY | O_DIRECTORY).sync(); }

void make_directories(const fs::path& path) {
  if (fs::is_directory(path)) return;
  make_directories(path.parent_path());
  fs::create_directory(path);
  sync_directory(path.parent_path());
}

void remove_file(const fs::path& path) {
  if (fs::remove(path)) sync_directory(path.parent_path());
}

void replace_file(const fs::path& path, std::string_view content) {
  // With one name for each directory, what a crash leaves behind is cleared by the next write.
  const fs::path temporary = path.parent_path() / ".lockstep.tmp";
  fs::remove(temporary);
  File file(temporary, O_WRONLY | O_CREAT | O_EXCL);
  file.write(content);
  file.sync();
  fs::rename(temporary, path);
  sync_directory(path.parent_path());
}

}  // namespace lockstep::repository
