#pragma once

#include <span>
#include <string_view>

namespace lockstep::rest {

struct PageFile {
  std::string_view name;
  std::string_view text;
};

// The files of rest/ops_page. The build generates the definition: see cmake/OpsPage.cmake.
std::span<const PageFile> ops_page_files();

}  // namespace lockstep::rest
