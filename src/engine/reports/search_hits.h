#pragma once

#include <set>

#include "plan/context.h"

// What a global search shows of each thing that it found. `words` are those of plan::search_words().
namespace lockstep::engine {

// Titles and snippets are made from the records alone, so they show nothing that is not in them.
void add_record_hits(json::Array& hits, const plan::Context& context, const model::ObjectSchema& object,
                     const json::Array& records, const std::set<std::string>& words);

// The first pages that have every word in their name, label or description.
json::Array page_hits(const plan::Context& context, const std::set<std::string>& words,
                      const std::vector<std::string>& languages, std::size_t most);

}  // namespace lockstep::engine
