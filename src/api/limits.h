#pragma once

#include <cstddef>

namespace lockstep::api {

struct Limits {
  std::size_t json_depth = 64;
  std::size_t filter_depth = 32;
  std::size_t in_values = 10'000;
  std::size_t filter_conditions = 500;
};

}  // namespace lockstep::api
