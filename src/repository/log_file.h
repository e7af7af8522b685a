#pragma once

#include <set>

#include "base/function_ref.h"
#include "repository/feed.h"
#include "repository/file.h"
#include "repository/file_tree.h"

namespace lockstep::repository {

// The events of a file tree, one to a line, locked against other users for as long as it is open. Positions are
// byte offsets. One thread at a time may append; any may read meanwhile.
class LogFile {
 public:
  static bool exists_in(const FileTree& tree);

  // Throws Unavailable if the tree is in a format that this version does not know.
  static void check_format(const FileTree& tree);

  // Creates the log if need be, and shows `recovered` each event in it. Lines that are not events, or whose seq does
  // not rise, are skipped from then on. Throws Unavailable if another has the log open.
  LogFile(const FileTree& tree, base::FunctionRef<void(const Event&)> recovered);

  Feed::Position end() const { return end_; }

  // Throws Unavailable if something else has removed, replaced or resized the file.
  void check_intact() const;

  // Durable when it returns. If it throws, it has taken back what it wrote, or else the log is no longer intact.
  void append(const Event& event);

  // Throws Unavailable if an event that was there is not.
  Feed::Page read(Feed::Position from, Feed::Position end) const;

 private:
  using LineVisitor = base::FunctionRef<void(Feed::Position, std::optional<Event>)>;

  // Visits one page of whole lines, and gives the position after them.
  Feed::Position visit_page(Feed::Position from, Feed::Position end, LineVisitor visit) const;

  [[noreturn]] void fail(std::string_view problem) const;

  const std::string org_;
  File file_;
  Feed::Position end_ = 0;
  std::set<Feed::Position> skipped_;  // Fixed once the log is open.
};

}  // namespace lockstep::repository
