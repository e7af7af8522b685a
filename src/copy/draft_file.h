#pragma once

#include <string>

namespace lockstep::copy {

// A private file that gets its name only once it is whole. Until then it is draft_path(), and is removed with this.
// A draft that a killed process left is replaced. Its calls throw std::runtime_error.
class DraftFile {
 public:
  // Throws if another process is writing the same draft.
  explicit DraftFile(std::string path);
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;
  ~DraftFile();

  static std::string draft_path(const std::string& path) { return path + ".lockstep-partial"; }

  void append(std::string_view bytes);

  // Makes it durable and names it. It takes the place of an empty file, and of no other.
  void publish();

 private:
  void require(bool succeeded) const;

  const std::string path_;
  const std::string draft_;
  int descriptor_ = -1;
  bool is_published_ = false;
};

// Whether nothing has that name, or only an empty file.
bool is_vacant(const std::string& path);

}  // namespace lockstep::copy
