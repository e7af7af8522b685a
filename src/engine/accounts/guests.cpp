#include "engine/accounts/guests.h"

#include "base/text.h"
#include "engine/accounts/guest_table.h"

namespace lockstep::engine {

void update_guest(View& view, const json::Object& profile) {
  if (!profile["image"].is_null()) throw Error(errors::kForbidden, "Accept your invitation before you set an image.");
  if (profile.find("name") == nullptr) return;
  const std::string& name = profile["name"].string();
  if (base::trim(name).empty() || name.size() > 255 || !base::is_storable(name))
    throw Error(errors::kValidationError, "'name' must be text of at most 255 bytes, and not blank.");
  view.begin().commit({guest_table::set_name(view.account_holder().user_id(), name, view.now())});
}

}  // namespace lockstep::engine
