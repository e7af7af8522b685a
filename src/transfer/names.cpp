#include "transfer/names.h"

#include <cstdlib>

#include <utf8proc.h>

#include "base/scope_exit.h"
#include "intl/case.h"
#include "tabular/row.h"

namespace lockstep::transfer {
namespace {

constexpr std::size_t kLongestName = 1024;

std::string compatibility_form(std::string_view text) {
  utf8proc_uint8_t* mapped = nullptr;
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_IGNORE);
  const auto length =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &mapped, options);
  const base::ScopeExit release([&] { std::free(mapped); });
  if (length < 0) return std::string(text);
  return {reinterpret_cast<const char*>(mapped), static_cast<std::size_t>(length)};
}

// Drops spaces and underscores, and hyphens between letters: those of `A-` and `1-5` carry meaning.
std::string loose_form(std::string_view text) {
  if (text.size() > kLongestName) return {};
  const std::string folded = intl::fold(compatibility_form(text));
  std::string form;
  for (std::size_t at = 0; at < folded.size(); ++at) {
    const char c = folded[at];
    const bool joins_words = c == '-' && at > 0 && base::is_lower(folded[at - 1]) && base::is_lower(folded[at + 1]);
    if (!joins_words && c != '_' && !base::is_space(c)) form += c;
  }
  return form;
}

}  // namespace

NameIndex::NameIndex(const model::ObjectSchema& object) {
  for (const model::FieldSchema& field : object.fields) add(field.name, field.label);
}

NameIndex::NameIndex(const std::vector<model::Option>& options) {
  for (const model::Option& option : options) add(option.value, option.label);
}

void NameIndex::add(std::string_view name, std::string_view label) {
  const auto enter = [&](Entries& entries, std::string_view key) {
    if (key.empty()) return;
    std::vector<std::size_t>& found = entries[std::string(key)];
    if (!base::contains(found, count_)) found.push_back(count_);
  };
  names_[std::string(tabular::trim(name))].push_back(count_);
  enter(labels_, tabular::trim(label));
  enter(loose_, loose_form(name));
  enter(loose_, loose_form(label));
  ++count_;
}

const std::vector<std::size_t>& NameIndex::find(std::string_view text) const {
  text = tabular::trim(text);
  if (const auto found = names_.find(text); found != names_.end()) return found->second;
  if (const auto found = labels_.find(text); found != labels_.end()) return found->second;
  const auto found = loose_.find(loose_form(text));
  return found == loose_.end() ? none_ : found->second;
}

bool NameIndex::leads_to(std::string_view text, std::size_t entry) const {
  const std::vector<std::size_t>& found = find(text);
  return found.size() == 1 && found.front() == entry;
}

std::string cite(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 80);
  while (length < text.size() && base::utf8_sequence_length(text.substr(length)) == 0 && length > 76) --length;
  return "'" + base::printable(text.substr(0, length)) + (length < text.size() ? "…'" : "'");
}

}  // namespace lockstep::transfer
