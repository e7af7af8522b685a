#pragma once

#include <optional>

#include "model/secret_key.h"
#include "model/settings.h"

namespace lockstep::replica {

// What a replica is given at boot and the database does not hold. All replicas should be given the same.
struct Provisions {
  std::optional<model::SecretKey> secret_key;
  model::SettingValues settings;
};

}  // namespace lockstep::replica
