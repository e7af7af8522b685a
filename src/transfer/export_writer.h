#pragma once

#include <memory>
#include <span>

#include "base/spool.h"
#include "intl/zone.h"
#include "model/objects/object.h"

namespace lockstep::transfer {

struct ExportLayout {
  std::string format;  // csv, json or xlsx.
  const model::ObjectSchema* object = nullptr;
  std::vector<const model::FieldSchema*> fields;
  bool has_header = true;
  intl::Zone zone;
};

std::string_view content_type_of(std::string_view format);

// Writes records as a file that an import reads back, in bounded memory. One thread uses it at a time.
class ExportWriter {
 public:
  // `out` and what the layout points at must outlive this.
  ExportWriter(ExportLayout layout, base::Spool& out);
  ~ExportWriter();

  // One value for each field, as a read gives it, except that a reference is the text that names its record.
  // Throws Error for what the format cannot hold.
  void add(std::span<const json::Value> values);

  // May take long.
  void finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace lockstep::transfer
