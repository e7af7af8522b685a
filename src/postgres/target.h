#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include <libpq-fe.h>

namespace lockstep::postgres {

using Handle = std::unique_ptr<PGconn, decltype(&PQfinish)>;

// The database that a URL names. libpq tries several hosts in their order, so a silent one would cost every new
// connection its timeout. This starts with the host that last was the primary. Any thread may use it.
class Target {
 public:
  // Throws std::runtime_error if libpq could not read the URL, or would take part of the password for something else.
  // The message quotes none of it.
  explicit Target(std::string url);

  // These block their thread, as name lookups and authentication do.
  Handle connect();  // Its status tells whether it came up.
  bool answers() const;

 private:
  struct Host {
    std::string name;
    std::string port;  // Empty for the default.
  };

  template <typename Open>
  auto open_with(Open open) const;
  void note_outcome(const PGconn* handle);

  const std::string url_;
  std::vector<Host> hosts_;  // Empty unless there are several.
  std::atomic<std::size_t> primary_ = 0;
  std::atomic<bool> is_lost_ = false;  // Then that host is tried last.
};

}  // namespace lockstep::postgres
