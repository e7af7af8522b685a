#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "copy/layout.h"

namespace lockstep::copy {

struct CopyProgress {
  std::string_view stage;  // Copying, Indexing or Verifying.
  std::uint64_t done = 0;  // Rows. Verifying counts them anew.
  std::uint64_t total = 0;
};

struct Report {
  std::string from;  // As Link::name() gives them.
  std::string to;
  std::int64_t format = 0;
  std::vector<std::pair<std::string, std::int64_t>> tables;  // With their numbers of rows.
  std::vector<TablePart> left_behind;                        // What Lockstep did not make.
  std::vector<std::string> datasources;                      // Their definitions travel, and their data does not.
  std::string key_file;                                      // The source's, if it has one. A SQLite target got it.
};

struct Observer {
  base::FunctionRef<void()> on_claimed;  // The target is ours. For SQLite, its DraftFile exists.
  base::FunctionRef<void(const CopyProgress&)> on_progress;
  base::FunctionRef<void()> on_verified;  // Only the commit is left.
};

// Copies one snapshot of an installation, in the format that it has, into an empty database. It changes nothing in the
// source, takes bounded memory, and keeps nothing in the target unless all of it reads back as it was read.
// Call it on a fiber that has its loop to itself. Throws with one line for the operator.
Report copy_installation(const Location& from, const Location& to, const Observer& observer);

}  // namespace lockstep::copy
