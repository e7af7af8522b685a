#pragma once

#include <memory>

#include "intl/zone.h"
#include "model/objects/object.h"
#include "transfer/import_request.h"

namespace lockstep::transfer {

// Why a row cannot be written.
struct RowFault {
  std::string code;
  std::string field;  // Empty if it is the row's as a whole.
  std::string message;
};

// One row of a file, as the body of a write would have it, without its blank cells. A reference still holds the text
// that names its record, or a list of those.
struct SourceRecord {
  std::int64_t row = 0;  // From 1, without gaps.
  json::Object values;
  std::optional<RowFault> fault;
};

// The rows of an import, as records of one object. Its calls do no I/O and may take long. One thread uses it at a time.
class RecordSource {
 public:
  // Reads the whole file once, to count its rows and to settle how its columns spell numbers and dates. `mapping` is
  // the body of the item that the request names, or null. Throws Error for what is wrong with the file as a whole.
  RecordSource(ImportRequest request, std::shared_ptr<const model::ObjectSchema> object, const json::Value& mapping,
               const intl::Zone& zone);
  ~RecordSource();

  const RowWriteOptions& writing() const;  // The request's, with what the mapping adds.
  std::int64_t total() const;

  // What the import leaves out though no row fails for it, each as {code, message, field?}.
  json::Array warnings() const;

  // Nothing after the last.
  std::optional<SourceRecord> next();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace lockstep::transfer
