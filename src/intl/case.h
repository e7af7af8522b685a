#pragma once

#include <string>
#include <string_view>

// The one rule for ignoring case: Unicode's one-to-one mappings, except that no other character equals an ASCII one.
// So `É` is `é`, and `Σ` is both `σ` and `ς`, while `ß` is not `ss` and `İ` is not `i`.
namespace lockstep::intl {

// The text with each character in one case. Bytes that are not UTF-8 stay as they are.
std::string fold(std::string_view text);

// The n-th character of `from` folds to the n-th of `to`.
struct Foldings {
  std::string from;
  std::string to;
};

// Every character beyond ASCII that folds to a different one that is in `folded`. With these, a store that knows
// ASCII case alone can search for that text.
Foldings foldings_into(std::string_view folded);

}  // namespace lockstep::intl
