#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

// Files, with the syncs that make a change outlast a power cut. Every failure is a std::system_error.
namespace lockstep::repository {

// Closes a file descriptor, unless it is negative.
class Descriptor {
 public:
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int get() const { return fd_; }

 private:
  int fd_;
};

class File {
 public:
  File(std::filesystem::path path, int open_flags);

  const std::filesystem::path& path() const { return path_; }
  std::size_t size() const;

  // Whether the path still names this file.
  bool is_in_place() const;

  // Takes an advisory lock until the file is closed. False if another holds it.
  bool try_lock();

  // Shorter than `length` only at the end of the file. Any thread may call it.
  std::string read(std::size_t offset, std::size_t length) const;

  void write(std::string_view bytes);
  void truncate(std::size_t size);
  void sync();

 private:
  std::filesystem::path path_;
  Descriptor fd_;
};

// Nothing unless `path` names a regular file.
std::optional<std::string> read_file(const std::filesystem::path& path);

// These are durable when they return. Paths are absolute.
void sync_directory(const std::filesystem::path& path);
void make_directories(const std::filesystem::path& path);
void remove_file(const std::filesystem::path& path);

// Readers and crashes see the old content or the new. One caller at a time for each directory.
void replace_file(const std::filesystem::path& path, std::string_view content);

}  // namespace lockstep::repository
