#pragma once

#include <cstdint>
#include <string>

#include "client/remote.h"

namespace lockstep::client {

struct ExportOptions {
  std::string object;
  std::string file;                   // `-` is standard output.
  std::optional<std::int64_t> limit;  // Nothing asks for every record.
  Pairs query;                        // The route's other parameters.
  bool as_json = false;
};

// Writes the records to the file and reports. Throws, and leaves the file as it was, unless it got all that was
// asked for.
void export_file(Remote& remote, const ExportOptions& options);

}  // namespace lockstep::client
