#pragma once

#include <span>
#include <string>

#include "plan/read.h"
#include "plan/write.h"
#include "store/rows.h"

namespace lockstep::engine {

// Writes records as JSON, straight from the rows.
class RecordWriter {
 public:
  // `listed` holds the related rows of each expanded list, in the order of sql::render(). All must outlive this.
  explicit RecordWriter(const plan::Shape& shape, std::span<const store::Rows> listed = {});

  // Throws Error once expanded lists have grown past a bound: a list may repeat one large record without end.
  void write(std::string& out, const store::Row& row);

 private:
  void write_list(std::string& out, const plan::Shape& related, std::string_view ids, std::size_t list);

  const plan::Shape& shape_;
  std::vector<base::StringMap<store::Row>> listed_;  // For each expanded list, by id.
  std::size_t listed_bytes_ = 0;
};

// For a shape without expansions.
std::string record_json(const plan::Shape& shape, const plan::Record& record);

}  // namespace lockstep::engine
