#include "model/platform/system_row.h"

#include "base/error.h"
#include "base/time.h"

namespace lockstep::model {

void deny_change(const std::string& message) { throw Error(errors::kPermissionDenied, message); }

void check_window(const SystemRow& row) {
  const auto from = base::parse_instant(row.value("valid_from"));
  const auto until = base::parse_instant(row.value("valid_until"));
  if (from && until && *until <= *from)
    row.refuse_field("valid_until", "invalid_date", "A window must end after it begins.");
}

}  // namespace lockstep::model
