#pragma once

#include <string>
#include <string_view>
#include <vector>

// The one rule for ignoring case: Unicode's one-to-one mappings, except that no other character equals an ASCII one.
// So `É` is `é`, and `Σ` is both `σ` and `ς`, while `ß` is not `ss` and `İ` is not `i`.
namespace lockstep::intl {

// The text with each character in one case. Bytes that are not UTF-8 stay as they are.
std::string fold(std::string_view text);

// The characters beyond ASCII, other than itself, that fold to this one. With these, a store that knows ASCII case
// alone can search for it.
std::vector<std::string> others_folding_to(std::string_view character);

}  // namespace lockstep::intl
