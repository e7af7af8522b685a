#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/function_ref.h"
#include "base/time.h"

namespace lockstep::model {

// An autonumber but for its counter. Each distinct prefix counts by itself.
struct Autonumber {
  std::string prefix;
  std::size_t width = 1;
  std::string suffix;

  std::string with_count(std::int64_t count) const;

  // The reverse. Nothing for text of another form.
  std::optional<std::int64_t> count_in(std::string_view text) const;
};

// Fills in the tokens of a format such as `INV-{YYYY}-{region}-{0000}`. `field` gives the text for a field's name.
Autonumber render_autonumber(std::string_view format, base::Date today,
                             base::FunctionRef<std::string(std::string_view)> field);

}  // namespace lockstep::model
