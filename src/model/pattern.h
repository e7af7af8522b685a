#pragma once

#include <memory>
#include <string>
#include <string_view>

struct pcre2_real_code_8;

namespace lockstep::model {

// A regular expression of a schema. PCRE2 runs it, because some look ahead. Any thread may use it.
class Pattern {
 public:
  explicit Pattern(std::string source);  // Throws std::invalid_argument.

  // Unanchored. A search that passes PCRE2's limits finds nothing.
  bool is_found_in(std::string_view text) const;

  const std::string& source() const { return source_; }

 private:
  std::string source_;
  std::shared_ptr<pcre2_real_code_8> code_;
};

}  // namespace lockstep::model
