#pragma once

#include <string_view>

#include "http/message.h"

namespace lockstep::http {

// A file that was compressed when the program was built.
struct StaticFile {
  std::string_view name;
  std::string_view content_type;
  std::string_view digest;  // Of `gzipped`.
  std::string_view gzipped;
  bool is_immutable;  // Other content would come under another name.
};

// The file in a coding that the client takes, or 304 if the client has it. Suspends while it decompresses.
Response serve_file(const Request& request, const StaticFile& file);

// Whether If-None-Match covers this entity tag, which has its quotes.
bool client_has(const Request& request, std::string_view tag);

}  // namespace lockstep::http
