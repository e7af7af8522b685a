#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "model/objects/object.h"

namespace lockstep::transfer {

// Finds fields, options or columns by what people call them. Entries count from 0 in the order of adding.
class NameIndex {
 public:
  NameIndex() = default;
  explicit NameIndex(const model::ObjectSchema& object);
  explicit NameIndex(const std::vector<model::Option>& options);

  void add(std::string_view name, std::string_view label);

  // The entries that fit the trimmed text best: by exact name, then by exact label, and then by either in any case,
  // Unicode form or spacing.
  const std::vector<std::size_t>& find(std::string_view text) const;

  // Whether the text finds this entry alone.
  bool leads_to(std::string_view text, std::size_t entry) const;

 private:
  using Entries = base::StringMap<std::vector<std::size_t>>;

  Entries names_;
  Entries labels_;
  Entries loose_;
  std::vector<std::size_t> none_;
  std::size_t count_ = 0;
};

// A caller's text for a message: in quotes, on one line, and cut if it is long.
std::string cite(std::string_view text);

}  // namespace lockstep::transfer
