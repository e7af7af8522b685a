#pragma once

#include <span>

#include "http/static_file.h"

namespace lockstep::rest {

// The files of ObjectStack's console, by name. They are part of the program's image, so each takes memory only once
// it has been asked for. The build generates the definition: see cmake/Console.cmake.
std::span<const http::StaticFile> console_files();

}  // namespace lockstep::rest
