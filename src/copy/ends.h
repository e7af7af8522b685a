#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "copy/draft_file.h"
#include "copy/layout.h"

// The two ends of a copy, each inside one transaction. Their calls throw std::runtime_error.
namespace lockstep::copy {

// Its rows tell of the processes that serve one database, and so do not travel.
inline constexpr std::string_view kHeartbeats = "lockstep_replica";

// One read-only snapshot of an installation.
struct CopySource {
  std::unique_ptr<Link> link;
  Layout layout;
  std::int64_t format = 0;              // No newer than this version's.
  std::set<std::string> record_tables;  // Those that Lockstep made for objects, deleted ones too.
};

CopySource open_source(const Location& location);

// A database that was empty, and is again unless it is committed.
class CopyTarget {
 public:
  // `key_file`, unless it is empty, is copied beside a SQLite database.
  CopyTarget(const Location& location, const std::string& key_file);

  Link& link() { return *link_; }

  // The link is closed afterwards.
  void commit();

 private:
  void open_file(const std::string& key_file);
  void open_server(const std::string& url);
  void require_no_database_file() const;

  std::string path_;  // Empty for PostgreSQL.
  std::string key_;   // Empty unless it has to be written.
  std::optional<DraftFile> draft_;
  std::unique_ptr<Link> link_;
};

}  // namespace lockstep::copy
