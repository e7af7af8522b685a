#pragma once

#include <string>

#include "client/remote.h"

namespace lockstep::client {

struct ImportOptions {
  std::string object;
  std::string file;           // `-` is standard input.
  std::string failures_file;  // Gets every failed row, as JSON lines.
  Pairs query;                // The route's parameters.
  bool as_json = false;
};

// Sends the file as a job, follows that to its end and reports. SIGINT and SIGTERM cancel the job.
// Gives the exit status: 0 only if the job ended well and no row failed.
int import_file(Remote& remote, const ImportOptions& options);

}  // namespace lockstep::client
