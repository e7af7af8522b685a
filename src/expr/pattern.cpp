#include "expr/pattern.h"

#include <algorithm>
#include <array>
#include <new>
#include <stdexcept>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/text.h"
#include "expr/budget.h"

namespace lockstep::expr {
namespace {

constexpr std::uint32_t kLikeJavaScript = PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_ALT_BSUX | PCRE2_ALLOW_EMPTY_CLASS |
                                          PCRE2_MATCH_UNSET_BACKREF | PCRE2_NEVER_BACKSLASH_C;
constexpr std::uint32_t kHeapKibibytes = 8192;

struct Meter {
  std::size_t& steps;
  std::size_t position = 0;
};

// Runs before each item of the pattern. PCRE2's own match limit is not enough: it starts afresh at each place in the
// text, and does not count the characters that a repeat runs over.
int charge(pcre2_callout_block* block, void* data) {
  Meter& meter = *static_cast<Meter*>(data);
  const std::size_t forward = block->current_position - std::min(block->current_position, meter.position);
  meter.position = block->current_position;
  meter.steps -= std::min(meter.steps, 1 + forward / kBytesPerStep);
  return meter.steps == 0 ? PCRE2_ERROR_CALLOUT : 0;
}

PCRE2_SPTR units(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data()); }

// Rewrites what PCRE2 reads differently and has no option for: JavaScript's wider `\s` and narrower `.`, and in a
// class, its literal `[` and its literal `-` beside an escape such as `\w`.
std::string from_javascript(std::string_view source) {
  constexpr std::string_view kSpaces = R"(\s\u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff)";
  const auto is_set = [](std::string_view item) { return base::has_word(R"(\d \D \s \S \w \W)", item); };
  std::string pattern;
  bool is_in_class = false;
  for (std::string_view last; !source.empty();) {
    const std::string_view item = source.substr(0, source.front() == '\\' ? 2 : 1);
    source.remove_prefix(item.size());
    if (is_in_class) {
      if (item == "[" || (item == "-" && (is_set(last) || is_set(source.substr(0, 2))))) pattern += '\\';
      pattern += item == R"(\s)" ? kSpaces : item;
    } else if (item == R"(\s)" || item == R"(\S)") {
      pattern.append(item == R"(\s)" ? "[" : "[^").append(kSpaces) += ']';
    } else {
      pattern += item == "." ? R"([^\n\r\u2028\u2029])" : item;
    }
    is_in_class = is_in_class ? item != "]" : item == "[";
    last = item;
  }
  return pattern;
}

}  // namespace

Pattern::Pattern(std::string_view javascript) {
  const std::string source = from_javascript(javascript);
  int error = 0;
  PCRE2_SIZE offset = 0;
  code_.reset(
      pcre2_compile(units(source), source.size(), kLikeJavaScript | PCRE2_AUTO_CALLOUT, &error, &offset, nullptr),
      pcre2_code_free);
  if (code_) return;
  std::array<char, 256> reason{};
  pcre2_get_error_message(error, reinterpret_cast<PCRE2_UCHAR*>(reason.data()), reason.size());
  throw std::invalid_argument(reason.data());
}

std::optional<bool> Pattern::search(std::string_view text, std::size_t& steps) const {
  const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match(pcre2_match_data_create(1, nullptr),
                                                                                  pcre2_match_data_free);
  const std::unique_ptr<pcre2_match_context, decltype(&pcre2_match_context_free)> context(
      pcre2_match_context_create(nullptr), pcre2_match_context_free);
  if (!match || !context) throw std::bad_alloc();

  Meter meter{steps};
  pcre2_set_callout(context.get(), charge, &meter);
  pcre2_set_heap_limit(context.get(), kHeapKibibytes);
  const int outcome = pcre2_match(code_.get(), units(text), text.size(), 0, 0, match.get(), context.get());
  if (outcome < 0 && outcome != PCRE2_ERROR_NOMATCH) return std::nullopt;
  return outcome >= 0;
}

}  // namespace lockstep::expr
