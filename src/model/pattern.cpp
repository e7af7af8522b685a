#include "model/pattern.h"

#include <stdexcept>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

namespace lockstep::model {

Pattern::Pattern(std::string source) : source_(std::move(source)) {
  int error = 0;
  PCRE2_SIZE offset = 0;
  code_.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(source_.data()), source_.size(),
                            PCRE2_UTF | PCRE2_DOLLAR_ENDONLY, &error, &offset, nullptr),
              pcre2_code_free);
  if (!code_) throw std::invalid_argument("'" + source_ + "' is not a regular expression");
}

bool Pattern::is_found_in(std::string_view text) const {
  const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match(pcre2_match_data_create(1, nullptr),
                                                                                  pcre2_match_data_free);
  return pcre2_match(code_.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), 0, 0, match.get(), nullptr) >=
         0;
}

}  // namespace lockstep::model
