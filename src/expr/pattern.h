#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>

struct pcre2_real_code_8;

namespace lockstep::expr {

// A regular expression in JavaScript's spelling, over characters. PCRE2 runs it. Any thread may use it.
class Pattern {
 public:
  explicit Pattern(std::string_view javascript);  // Throws std::invalid_argument, with the reason.

  // Unanchored. Deducts its work from `steps`, except for what a failed `x{n}` or backreference compared.
  // Gives nothing if they run out, if it needs too much memory, or if the text is not UTF-8.
  std::optional<bool> search(std::string_view text, std::size_t& steps) const;

 private:
  std::shared_ptr<pcre2_real_code_8> code_;
};

}  // namespace lockstep::expr
