#include "tabular/charset_detector.h"

#include <algorithm>
#include <vector>

#include <unicode/ucsdet.h>

namespace lockstep::tabular {
namespace {

constexpr std::size_t kSampleBytes = 8000;  // ICU looks no further.
constexpr std::size_t kLeastEvidence = 48;  // In bytes. It is confident by chance about less.
constexpr int kLeastConfidence = 35;        // Of 100. Text in an encoding that it does not know gets about 20.
constexpr int kLeastLead = 15;

struct Candidate {
  std::string name;
  int confidence = 0;
};

// The likeliest first.
std::vector<Candidate> candidates_for(std::string_view sample) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
  ucsdet_setText(detector.getAlias(), sample.data(), static_cast<std::int32_t>(sample.size()), &status);
  std::int32_t count = 0;
  const UCharsetMatch** matches = ucsdet_detectAll(detector.getAlias(), &count, &status);
  std::vector<Candidate> candidates;
  for (std::int32_t i = 0; i < count && status <= U_ZERO_ERROR; ++i)
    candidates.push_back({ucsdet_getName(matches[i], &status), ucsdet_getConfidence(matches[i], &status)});
  return candidates;
}

// ICU judges by the language, so English around a few Czech names would make it sure of the wrong encoding.
std::string words_beyond_ascii(std::string_view bytes) {
  // No encoding uses a byte below `@` as the second of a character.
  const auto ends_word = [](char byte) { return static_cast<unsigned char>(byte) < '@'; };
  const auto is_high = [](char byte) { return static_cast<unsigned char>(byte) >= 0x80; };
  std::string words;
  while (!bytes.empty() && words.size() < kSampleBytes) {
    const std::string_view word(bytes.begin(), std::ranges::find_if(bytes, ends_word));
    if (std::ranges::any_of(word, is_high)) words.append(word.substr(0, kSampleBytes)) += ' ';
    bytes.remove_prefix(std::min(word.size() + 1, bytes.size()));
  }
  return words;
}

}  // namespace

std::optional<std::string> detect_wide_encoding(std::string_view bytes) {
  for (Candidate& candidate : candidates_for(bytes.substr(0, kSampleBytes))) {
    const bool is_wide = candidate.name.starts_with("UTF-16") || candidate.name.starts_with("UTF-32");
    if (is_wide && candidate.confidence >= kLeastConfidence) return std::move(candidate.name);
  }
  return std::nullopt;
}

std::optional<std::string> detect_legacy_encoding(std::string_view bytes) {
  const std::string words = words_beyond_ascii(bytes);
  if (words.size() < kLeastEvidence) return std::nullopt;
  const std::vector<Candidate> candidates = candidates_for(words);
  const int needed = std::max(kLeastConfidence, candidates.size() > 1 ? candidates[1].confidence + kLeastLead : 0);
  if (candidates.empty() || candidates.front().confidence < needed) return std::nullopt;
  return candidates.front().name;
}

}  // namespace lockstep::tabular
