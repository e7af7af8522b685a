#pragma once

#include <compare>
#include <string>
#include <string_view>

// The order of words: Unicode's root collation, with ties broken by bytes, as PostgreSQL breaks them. So only the same
// text is equal. Any thread may call these.
namespace lockstep::intl {

std::strong_ordering collate(std::string_view a, std::string_view b);

// Hex digits that change whenever sort keys may.
const std::string& collation_version();

// Bytes that compare as collate() compares the text: the version, the weights, a first zero byte, and the text itself.
std::string sort_key(std::string_view text);

}  // namespace lockstep::intl
