#pragma once

#include <string>
#include <string_view>

#include "base/spool.h"

namespace lockstep::tabular {

bool is_zip(std::string_view bytes);

// Throws Error, naming the kind, for a well-known binary file that is no zip archive.
void refuse_binary(std::string_view bytes);

bool is_known_encoding(const std::string& name);

std::string_view without_utf8_mark(std::string_view text);

// The text of a file in UTF-8, without a byte order mark. It points into `bytes`, or into `room` if it had to be
// converted. A byte order mark outranks `encoding`; with neither, it is found from the bytes. Throws
// Error for bytes that do not fit, or whose encoding is in doubt.
std::string_view decode(std::string_view bytes, const std::string& encoding, base::Spool& room);

}  // namespace lockstep::tabular
