#include "copy/link.h"

#include <stdexcept>

#include <fmt/core.h>

namespace lockstep::copy {

store::Rows Link::query(const sql::Statement& statement) {
  store::Results results = attempt({statement});
  require(results);
  return std::move(results.rows.front());
}

void Link::require(const store::Results& results) const {
  if (results.failure) throw std::runtime_error(fmt::format("cannot use {}: {}", name(), results.failure->detail));
}

}  // namespace lockstep::copy
