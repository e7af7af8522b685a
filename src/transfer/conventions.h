#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "model/objects/object.h"
#include "transfer/import_request.h"

namespace lockstep::transfer {

// How one column spells numbers and dates.
struct Convention {
  char decimal_separator = '.';
  DateOrder date_order = DateOrder::ymd;
};

// Gathers what the cells of a file show of its conventions, in memory that does not grow with the rows.
class ConventionSurvey {
 public:
  // Both must outlive this. What `options` state is not surveyed.
  ConventionSurvey(const model::ObjectSchema& object, const ReadOptions& options);

  // `text` is a trimmed cell for one of the object's fields. `place` says where it is.
  void observe(const model::FieldSchema& field, std::string_view text, base::FunctionRef<std::string()> place);

  // One for each field of the object. With `presumes_point`, numbers that nothing in the file explains have a decimal
  // point. Throws Error for a column that contradicts itself or stays ambiguous.
  std::vector<Convention> settle(bool presumes_point) const;

 private:
  // A set of ways to read a column, one bit each: the two decimal separators, or the three date orders.
  using Ways = unsigned;

  struct Evidence {
    Ways possible = 0b111;
    std::string witness;                // The last cell that ruled a way out.
    std::string contradiction;          // The first cell that no remaining way can read.
    std::array<std::string, 7> doubts;  // For each pair of ways, the first cell that they read differently.

    template <typename Value>
    void add(const std::array<std::optional<Value>, 3>& readings, base::FunctionRef<std::string()> describe);

    // Empty if those ways agree on every cell.
    std::string_view doubt_among(Ways ways) const;
  };

  std::size_t choose(std::size_t index, Ways in_file, bool presumes_point) const;

  const model::ObjectSchema& object_;
  const ReadOptions& options_;
  std::vector<Evidence> evidence_;
};

}  // namespace lockstep::transfer
