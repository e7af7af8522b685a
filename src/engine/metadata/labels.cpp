#include "engine/metadata/labels.h"

#include "base/text.h"

namespace lockstep::engine {
namespace {

std::string_view language_of(std::string_view tag) { return tag.substr(0, tag.find('-')); }

// The tag itself, then its language, and then that language in another region.
const json::Value* text_for(const json::Object& texts, std::string_view tag) {
  for (const std::string_view wanted : {tag, language_of(tag)}) {
    for (const auto& [locale, text] : texts) {
      if (base::equals_ignoring_case(locale, wanted)) return &text;
    }
  }
  for (const auto& [locale, text] : texts) {
    if (base::equals_ignoring_case(language_of(locale), language_of(tag))) return &text;
  }
  return nullptr;
}

}  // namespace

std::string label_in(const json::Value& label, const std::vector<std::string>& languages) {
  const json::Object& texts = label.object();
  if (texts.empty()) return label.string();
  for (const std::string& tag : languages) {
    if (const json::Value* text = text_for(texts, tag)) return text->string();
  }
  for (const std::string_view tag : {"default", "en"}) {
    if (const json::Value* text = text_for(texts, tag)) return text->string();
  }
  return texts.begin()->value.string();
}

}  // namespace lockstep::engine
