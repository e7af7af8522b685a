#include "intl/collation.h"

#include <array>
#include <memory>
#include <stdexcept>

#include <fmt/core.h>
#include <unicode/coll.h>
#include <unicode/sortkey.h>

namespace lockstep::intl {
namespace {

const icu::Collator& root_collator() {
  static const std::unique_ptr<const icu::Collator> kRoot = [] {
    UErrorCode status = U_ZERO_ERROR;
    std::unique_ptr<const icu::Collator> root(icu::Collator::createInstance(icu::Locale::getRoot(), status));
    if (!root) throw std::runtime_error(fmt::format("ICU has no root collation: {}", u_errorName(status)));
    return root;
  }();
  return *kRoot;
}

}  // namespace

std::strong_ordering collate(std::string_view a, std::string_view b) {
  UErrorCode status = U_ZERO_ERROR;
  const UCollationResult result = root_collator().compareUTF8(a, b, status);
  return result == UCOL_EQUAL ? a <=> b : result <=> UCOL_EQUAL;
}

const std::string& collation_version() {
  static const std::string kVersion = [] {
    std::array<std::uint8_t, U_MAX_VERSION_LENGTH> parts{};
    root_collator().getVersion(parts.data());
    return fmt::format("{:02x}{:02x}{:02x}{:02x}", parts[0], parts[1], parts[2], parts[3]);
  }();
  return kVersion;
}

std::string sort_key(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  icu::CollationKey weights;
  root_collator().getCollationKey(icu::UnicodeString::fromUTF8(text), weights, status);
  std::int32_t length = 0;
  const std::uint8_t* bytes = weights.getByteArray(length);  // They end with their only zero.
  return collation_version() + std::string(bytes, bytes + length).append(text);
}

}  // namespace lockstep::intl
