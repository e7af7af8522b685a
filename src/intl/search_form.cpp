#include "intl/search_form.h"

#include <algorithm>
#include <stdexcept>

#include <unicode/normalizer2.h>

#include "base/text.h"
#include "intl/case.h"

namespace lockstep::intl {
namespace {

std::string normalized(std::string_view text, const icu::Normalizer2* (*form)(UErrorCode&)) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* normalizer = form(status);
  if (normalizer == nullptr) throw std::runtime_error("ICU has no data for normalizing text");
  std::string result;
  icu::StringByteSink<std::string> sink(&result);
  normalizer->normalizeUTF8(0, text, sink, nullptr, status);
  return result;
}

bool is_accent(Code code) {
  return std::ranges::any_of(kAccents, [&](CodeRange range) { return range.first <= code && code <= range.last; });
}

}  // namespace

std::string search_form(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80U; })) return base::lower(text);
  const std::string decomposed = normalized(text, icu::Normalizer2::getNFKDInstance);
  std::string plain;
  for (std::string_view rest = decomposed; !rest.empty();) {
    const auto [code, bytes] = take_character(rest);
    const std::size_t stroked = bytes.size() > 1 ? kStroked.find(bytes) : std::string_view::npos;
    if (stroked != std::string_view::npos) {
      plain += kUnstroked[base::count_characters(kStroked.substr(0, stroked))];
    } else if (!is_accent(code)) {
      plain += bytes;
    }
  }
  return fold(normalized(plain, icu::Normalizer2::getNFCInstance));
}

}  // namespace lockstep::intl
