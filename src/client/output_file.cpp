#include "client/output_file.h"

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>

#include <fcntl.h>
#include <unistd.h>

#include "base/crypto.h"

namespace lockstep::client {
namespace {

namespace fs = std::filesystem;

std::atomic<const char*> unfinished = nullptr;

}  // namespace

void end_by_signal(int number) {
  if (const char* path = unfinished) ::unlink(path);
  std::signal(number, SIG_DFL);
  std::raise(number);
}

OutputFile::OutputFile(const std::string& path) {
  if (path == "-") return;
  try {
    const fs::file_status old = fs::status(path);
    if (fs::exists(old) && !fs::is_regular_file(old)) {
      file_.emplace(path, O_WRONLY);
      return;
    }
    target_ = fs::weakly_canonical(fs::absolute(path));
    temporary_ = target_.parent_path() / (".lockstep-" + base::random_text(8));
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
      if (std::signal(number, end_by_signal) == SIG_IGN) std::signal(number, SIG_IGN);
    }
    file_.emplace(temporary_, O_WRONLY | O_CREAT | O_EXCL);
    unfinished = temporary_.c_str();
    std::error_code ignored;  // Not every file system has permissions.
    if (fs::exists(old)) fs::permissions(temporary_, old.permissions(), ignored);
  } catch (const fs::filesystem_error& error) {
    throw std::system_error(error.code(), "cannot write " + path);
  }
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
  unfinished = nullptr;
}

void OutputFile::write(std::string_view bytes) {
  if (file_) return file_->write(bytes);
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size())
    throw std::system_error(errno, std::generic_category(), "cannot write to the output");
}

void OutputFile::keep() {
  if (temporary_.empty()) return;
  file_->sync();
  fs::rename(temporary_, target_);
}

}  // namespace lockstep::client
