#include "engine/accounts/email.h"

#include "base/error.h"
#include "base/text.h"
#include "engine/accounts/account_errors.h"
#include "intl/case.h"
#include "model/fields/field_type.h"

namespace lockstep::engine {

std::optional<std::string> normal_email(std::string_view text) {
  text = base::trim(text);
  if (text.size() > 254 || !base::is_storable(text) || !model::find_field_type("email")->format.holds(text))
    return std::nullopt;
  return intl::fold(text);
}

std::string require_email(std::string_view text) {
  std::optional<std::string> email = normal_email(text);
  if (!email) throw Error(errors::kInvalidEmail, "'email' must be an e-mail address.");
  return std::move(*email);
}

}  // namespace lockstep::engine
